from dreamhooks._tasks.task import Options
from tests.support.checkout import commit
from tests.support.dreaming import ScriptedModel, run_task
from tests.support.tending import anchored, labels_in


def test_a_cycle_is_drained_by_later_runs_and_reopens_after_a_rest(repo, monkeypatch):
    def asked(day, answered=None, **request):
        def answer(material):
            return {"verdicts": [{"memory": n, "verdict": "keep"} for n in labels_in(material)[:answered]]}

        monkeypatch.setenv("DREAMHOOKS_NOW", f"2040-01-{day:02}T04:00:00Z")
        model = ScriptedModel(Verdicts=answer)
        run_task(repo, "verify-broad", model, **request)
        return sum(len(labels_in(material)) for material in model.materials("Verdicts"))

    commit(repo, {"limits.py": "".join(f"LIMIT_{n} = {n}0\n" for n in range(1, 8))})
    for n in range(1, 8):
        anchored(repo, f"LIMIT_{n} in limits.py is {n}0.")
    assert asked(1, answered=1) == 7
    assert [asked(8), asked(8), asked(10), asked(15), asked(15)] == [6, 0, 0, 7, 0]
    assert asked(15, options=Options(force=True)) == 7


def test_it_stops_at_a_tenth_of_the_days_budget_and_goes_on_tomorrow(dh, repo, monkeypatch):
    def calls_on(day):
        monkeypatch.setenv("DREAMHOOKS_NOW", f"2040-01-0{day}T04:00:00Z")
        model = ScriptedModel(Verdicts=lambda m: {"verdicts": [keep(label) for label in labels_in(m)]})
        run_task(repo, "verify-broad", model)
        return len(model.requests)

    def keep(label):
        return {"memory": label, "verdict": "keep"}

    dh("config", "set", "budget.daily_tokens", 20_000)  # a scripted call takes 1,100
    commit(repo, {"limits.py": "".join(f"LIMIT_{n} = {n}0\n" for n in range(1, 21))})
    for n in range(1, 21):
        anchored(repo, f"LIMIT_{n} in limits.py is {n}0.")
    assert [calls_on(1), calls_on(1), calls_on(2)] == [2, 0, 1]
