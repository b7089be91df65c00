"""A primer's text: its question, then a blank line and the answer once there is one."""

MAX_QUESTION_CHARS = 200


def primer_text(question: str, answer: str = "") -> str:
    return f"{' '.join(question.split())}\n\n{answer}".strip()


def split_primer(text: str) -> tuple[str, str]:
    question, _, answer = text.strip().partition("\n")
    return question.strip(), answer.strip()
