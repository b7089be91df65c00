"""A stand-in model behind the stand-in API. It states the lessons that a test teaches it, and nothing else."""

import re
from functools import partial

from tests.support.api import material, schema, schema_title

_NO_OBJECTION = {
    "Mappings": ("mappings", {"verdict": "unknown", "anchors": []}),
    "Verdicts": ("verdicts", {"verdict": "keep", "quotes": [], "text": ""}),
    "Curation": ("decisions", {"action": "keep", "others": [], "text": ""}),
    "Classifications": ("classifications", {"importance": 5, "scope": "project", "shareable": False}),
}


def lesson(quote, text, kind="rule", quality=5, **fields):
    return {"quote": quote, "text": text, "kind": kind, "quality": quality, **fields}


def _about_each_memory(name, fields, text):
    return {name: [{"memory": label, **fields} for label in dict.fromkeys(re.findall(r"\bM\d+\b", text))]}


class TaughtModel:
    def __init__(self, api):
        self.api = api
        self.lessons = []  # each is given when its quote is in the conversation
        self.relations = []  # (verdict, text, text)
        self.unfounded = []  # the texts that their quotes do not bear out
        self.answers = {}  # by answer type: a function from the material to an answer
        self.failure = None  # a step that is served instead of any answer
        api.respond = self.respond

    def teach(self, quote, text, **fields):
        self.lessons.append(lesson(quote, text, **fields))

    def materials(self, title=None):
        return [
            material(body)
            for body in self.api.requests
            if schema_title(body) and title in (None, schema_title(body))
        ]

    def respond(self, body):
        title, text = schema_title(body), material(body)
        if not title:
            return {"text": "OK"}
        if self.failure:
            return self.failure
        own = {"Extraction": self._extract, "Retrospective": self._look_back, "Judgements": self._judge}
        own |= {title: partial(_about_each_memory, *shape) for title, shape in _NO_OBJECTION.items()}
        answer = (own | self.answers).get(title, lambda _: {})(text)
        lists = {
            name: [] for name, field in schema(body)["properties"].items() if field.get("type") == "array"
        }
        return {"answer": lists | answer}

    def _extract(self, text):
        conversation = text.partition("<conversation>")[2]
        return {"lessons": [each for each in self.lessons if each["quote"] in conversation]}

    def _look_back(self, text):
        return {
            "moments": [
                {"number": int(n), "lessons": []} for n in re.findall(r'<moment number="(\d+)"', text)
            ]
        }

    def _judge(self, text):
        entries = dict(re.findall(r"^([MNW]\d+)[^:\n]*: (.*)$", text, re.MULTILINE))
        new = [label for label in entries if label[0] == "N"]
        return {
            "judgements": [
                self._judgement(label, entries) | {"borne_out": entries[label] not in self.unfounded}
                for label in new
            ]
        }

    def _judgement(self, label, entries):
        for verdict, *texts in self.relations:
            others = [other for other, text in entries.items() if other != label and text in texts]
            earlier = [other for other in others if other[0] != "N" or int(other[1:]) < int(label[1:])]
            if entries[label] in texts and (earlier or verdict == "drop"):
                return {"lesson": label, "verdict": verdict, "others": earlier}
        return {"lesson": label, "verdict": "distinct"}
