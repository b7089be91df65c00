import random

from dreamhooks._guards.guard import Guard, GuardIndex


def test_it_finds_what_comparing_every_pair_finds():
    chance = random.Random(1)

    def pattern():
        return "run " + " ".join(chance.sample("abcdefghijkl", chance.randint(2, 5)))

    guards = [Guard(tuple(pattern() for _ in range(chance.randint(1, 2)))) for _ in range(60)]
    index = GuardIndex(guards[:15])
    expected = [next(filter(guard.overlaps, guards[:15]), None) for guard in guards[15:]]
    assert [index.first_overlapping(guard) for guard in guards[15:]] == expected
    assert None in expected
    assert any(expected)
