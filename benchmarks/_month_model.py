"""A stand-in model that answers every task from its material alone, so that equal requests get equal answers."""

import re

from tests.support.taught import TaughtModel, lesson

LIMITS = "src/limits.py"
CLAIM = "LIMIT_{} in src/limits.py is {}."
_DOCUMENT = f"# Shop\n\n## Layout\n- `{LIMITS}` holds the limits.\n"


def busy_model(api):
    model = TaughtModel(api)
    model.answers = {
        "ExtractionWithObservations": _extract,
        "Verdicts": _verify,
        "Cues": lambda material: {"cues": [{"number": n, "cue": "Wanted"} for n in _numbers(material)]},
        "Grouping": _group,
        "NewDocument": lambda _: {"text": _DOCUMENT},
        "PrimerAnswer": lambda _: {"answer": ""},
    }
    return model


def _extract(material):
    quotes = re.findall(r"(?m)^\[user\] (\w.{20,90}\w)\b", material.partition("<conversation>")[2])[:2]
    return {
        "lessons": [lesson(quote, f"Wanted in this project: {quote}.", "decision") for quote in quotes],
        "observations": [{"quote": quote, "text": "Gives short briefs"} for quote in quotes[:1]],
    }


def _verify(material):
    verdicts = []
    for label, body in re.findall(r'(?s)<memory label="(M\d+)"(.*?)</memory>', material):
        verdict = {"memory": label, "verdict": "keep"}
        claim = re.search(CLAIM.format(r"(\d+)", r"(\d+)"), body)
        line = claim and re.search(rf"LIMIT_{claim[1]} = (\d+)", body.partition("<code")[2])
        if line and line[1] != claim[2]:
            verdict |= {"verdict": "correct", "text": CLAIM.format(claim[1], line[1]), "quotes": [line[0]]}
        verdicts.append(verdict)
    return {"verdicts": verdicts}


def _group(material):
    numbers = _numbers(material.partition("<observations>")[2])
    return {"groups": [{"observations": numbers, "text": "Gives short briefs"}]}


def _numbers(listing):
    return [int(number) for number in re.findall(r"(?m)^(\d+)\. ", listing)]
