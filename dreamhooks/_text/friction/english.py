"""English friction signals, in lower case, without apostrophes and as `respell` leaves them."""

FUNCTION_WORDS = frozenset(
    "the this that it is are to and of for with you we i can should not be have what why please".split()  # noqa: SIM905
)

# One signal covers a word's contractions, inflections and usual typos.
_VARIANTS = {
    "does not": "doesnt dosent doesent dosnt deosnt doenst",
    "did not": "didnt didint",
    "do not": "dont",
    "is not": "isnt aint arent wasnt werent",
    "is": "are was were",
    "have not": "havent hasnt",
    "will not": "wont",
    "can not": "cant cannot couldnt",
    "should not": "shouldnt shoudnt",
    "not": "nto",
    "that is": "thats",
    "there is": "theres",
    "it is": "its",
    "you is": "youre",
    "you": "u youve",
    "i": "ive im",
    "really": "realy",
    "still": "stil sitll stilll",
    "wrong": "worng wrng wrogn wrongly incorrect incorrectly",
    "no": "nope nah",
    "work": "works working wokring workin wokr",
    "fail": "fails failed failing faild faling failure failures",
    "error": "errors",
    "crash": "crashes crashed crashing",
    "see": "seeing",
    "seem": "seems",
    "look": "looks",
    "show": "shows showing shown",
}
_SPELLINGS = {variant: word for word, variants in _VARIANTS.items() for variant in variants.split()}
_DRAWN_OUT = {"hm": "hmm", "um": "hmm", "uhm": "hmm", "erm": "hmm", "uh": "hmm", "no": "no", "ugh": "ugh"}


def respell(words: list[str]) -> list[str]:
    words = list(map(_SPELLINGS.get, words, words))
    if words and words[0] != "um":  # also a Portuguese article
        words[0] = _DRAWN_OUT.get("".join(dict.fromkeys(words[0])), words[0])
    return " ".join(words).split()


_SIGNALS = {
    4: """^ | no |, wtf, wth, ffs, fuck, fucking, shit, stupid, the hell, is wrong, not right, not correct,
        not true, not quite, not what, not how, you misunderstood, misread, hallucinated, hallucinating,
        i meant, i also meant, i said, i told, told you, i asked, i just said, i already said, not ask,
        i is asking, i is talking, i is referring, as i mentioned, we agreed, how many times, you forgot,
        you missed, you did not, you have not, you is not, you never, you keep, you broke, you ignored,
        you said, you skipped, you should have, you still, why did you, why is you, why do you, why would you,
        why you, why have you, not you, is you sure, what is you, did you forget, did you even,
        did you actually, you supposed, you is supposed, still not, still no, still does, still do not,
        still fail, still broken, still get, still getting, still see, still the same, still can not,
        same error, same issue, same problem, same result, not fixed, revert that, revert it, revert this,
        undo that, undo it, undo this, put it back, change it back, from now on, never do, do not ever,
        worked before, used to work, your change, your changes, your fix, your last, you introduced,
        you caused""",
    3: """^ | no, | no |, ^ | not, ^ | wait, | wait |, hold on, hang on, ^ | stop, | stop |, ^ | but, ^ | huh,
        ^ | ugh, ^ | do not, ^ | please do not, ^ | never, ^ | again, ^ | you, | what ?, damn, seriously,
        come on, useless, terrible, awful, horrible, ugly, worse, nonsense, ridiculous, what happened, wrong,
        not the same, not good, that is not, this is not, it is not, misunderstood, made up, no sense,
        not make sense, disagree, not think, not like, i doubt, not convinced, we sure, i mean, we said,
        not say, not mean, i wanted, i thought, i expected, i expecting, i is expecting, we discussed,
        we decided, not understand, supposed to, should have been, you removed, you deleted, you changed,
        you left, you just, you should not, you do not, you always, you lost, you only, forgot, still,
        persists, no change, no difference, no effect, no luck, nothing happens, nothing happened,
        nothing changed, does nothing, not work, not seem, not look, not see, not show, not fix, not help,
        did not, not appear, not load, not loading, not getting, not displayed, not visible, not updated,
        broke, broken, stopped work, disappeared, is gone, messed, now it, now i get, it fail, fail now,
        fail again, revert, undo, roll back, bring back, next time, do not want, overkill, overcomplicated,
        over engineered, too complex, too complicated, almost there, not enough, really need, why not just,
        yes | but, yes but, ok but, ok | but, i can not, it does not, it should not, there is no, look off,
        is off |, look weird, look bad, look odd, fail |, better not, as a rule, for the future, not supposed,
        i already did, you need to, you must, after this change, after that change, after the change,
        after these changes, after those changes, after the changes, after the fix, since the change,
        before these changes, before this change, work before, a regression, regressed, the issue is,
        the problem is, now i see, is back, came back, come back |, you being, you seem, you assumed,
        you claimed, you mentioned, my point, my question, i looking for, i am looking for, to be clear,
        to clarify, what i want, ^ | we only, ^ | we do not, ^ | we never, ^ | we always, ^ | we use,
        not needed""",
    2: """^ | hmm, ^ | why, ^ | oops, ^ | actually, ^ | this is, ^ | i already, again, instead, should not,
        does not, is not, have not, will not, can not, no longer, anymore, fail, missing, missed, mistake,
        mistaken, already, never, | not, | but, weird, strange, odd, confusing, confused, annoying, did you,
        you added, you made, you used, you wrote, you put, you created, you is, you did, stuck, hangs, crash,
        regression, no need, not need, unnecessary, remember, rollback, i get, i got, keeps, bad, blank,
        rather, nothing, i see, should be, it should, needs to be, too much, too many, too long, too big,
        too small, too slow, too verbose, too large, talking about, referring to, now when, now there is,
        now the, when i, not being, do not, same thing, remains, unchanged, twice, the point, breaks,
        an error, this error, in favor of, repeated, duplicated, caused, the correct, we only, only do,
        we do not, ^ | we is, ^ | oh, ^ | ah, ^ | well, outdated, deprecated, used to, ^ | what about,
        ^ | use, ^ | only, ^ | it, ^ | that is, ^ | those, am getting, i getting, to claude | md,
        to agents | md, slower, the actual, the real""",
    1: """not, no, but, only, just, should, error, bug, problem, seem, always, even, yet, though, however,
        earlier, previous, original, your, properly, correctly, stop, why, happens, actually, really, too,
        sorry, expected, empty, wait, hmm, either, supposed, obviously, before, getting, issue, now""",
    0: """^ | no problem, ^ | no worries, ^ | no thanks, ^ | not sure, not sure, i do not know, or not,
        why not, ^ | why not, why do not we, not only, try again, run again, check again, do not forget,
        now it work, now it is, not bad, ^ | not bad, ^ | you can, do not worry, ^ | do not worry, too |,
        the same thing, the fail, fix fail, any fail, that again, i did not, getting rid""",
    -1: """^ | yes, ^ | yeah, ^ | yep, ^ | great, ^ | perfect, ^ | add, ^ | create, ^ | implement, ^ | write,
        ^ | review, lets, what do you think, you is right, ^ | you is right, go ahead, how about, how do,
        how can, is there, i want to, i would like, id like, we need to, i misunderstood, my bad, my mistake,
        i forgot, never mind, i messed up""",
    -2: """if, unless, whether, in case, otherwise, make sure, ensure, so that, so it, so we, to avoid,
        check that""",
}


def by_phrase(*languages: dict[int, str]) -> dict[str, int]:
    """The weight of each phrase.

    Phrases are listed in long strings, so that the formatter does not give each one a line.
    """
    weights: dict[str, int] = {}
    for signals in languages:
        for weight, listed in signals.items():
            weights.update(dict.fromkeys(listed.replace("\n        ", " ").split(", "), weight))
    return weights


WEIGHTS = by_phrase(_SIGNALS)
