"""The door that every request passes: it may still leave, by this route, and its worst case fits the budget."""

from dataclasses import dataclass

from dreamhooks._core.errors import DreamhooksError
from dreamhooks._dreamer.changed_settings import SettingsChanged, change_of_mind
from dreamhooks._dreamer.context import RunContext
from dreamhooks._models.protocol import Usage
from dreamhooks._store.database import transaction
from dreamhooks._store.user import (
    Spending,
    open_receipt,
    open_user_store,
    settle_receipt,
    spent_today,
    spent_today_on,
)


class OverBudget(DreamhooksError):
    pass


@dataclass(frozen=True)
class BudgetMeter:
    context: RunContext
    task: str
    backend: str
    share: float = 1.0  # of the budget; below 1 for a task whose work is useless without a later step
    session: str = ""  # if the requests hold the words of that session alone
    own_share: float = 1.0  # of the budget, for this task's calls in all projects

    def require_leave(self) -> None:
        context = self.context
        if reason := change_of_mind(context):
            raise SettingsChanged(reason)
        with context.view() as view:
            if objection := context.routes.objection(view.db, self.session):
                raise objection

    def reserve(self, tokens: int, dollars: float) -> int:
        context = self.context
        self.require_leave()
        with open_user_store(write=True) as db, transaction(db):
            spent = spent_today(db)
            self._check("budget.daily_tokens", spent.tokens, tokens, "{:,} tokens")
            self._check("budget.daily_dollars", spent.dollars, dollars, "${:.2f}")
            self._check_own_share(spent_today_on(db, self.task))
            return open_receipt(
                db, context.project, context.run, self.task, self.backend, Spending(1, tokens, dollars)
            )

    def settle(self, receipt: int, model: str, usage: Usage) -> None:
        with open_user_store(write=True) as db:
            settle_receipt(db, receipt, model, (usage.input_tokens, usage.output_tokens), usage.dollars)

    def _check_own_share(self, own: Spending) -> None:
        """Raises if the project has spent its share.

        It goes by what was spent and not by the worst case, or a small budget would allow no call at all.
        """
        for key, spent in (("budget.daily_tokens", own.tokens), ("budget.daily_dollars", own.dollars)):
            if self.own_share < 1 and spent and spent >= self.context.settings[key] * self.own_share:
                raise OverBudget(
                    f"{self.task} has spent its {self.own_share:.0%} of the daily budget.",
                    f"The rest waits for tomorrow, or for `dreamhooks config set {key} N`.",
                )

    def _check(self, key: str, spent: float, wanted: float, form: str) -> None:
        cap = self.context.settings[key]
        if wanted and spent + wanted > cap * self.share:
            raise OverBudget(
                f"The next call could pass the daily budget of {form.format(cap)} ({form.format(spent)} spent).",
                f"The rest waits for tomorrow, or for `dreamhooks config set {key} N`.",
            )
