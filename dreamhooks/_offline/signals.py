"""The English wordings of a standing rule. Everything here reads lower-case text with quotations blanked."""

import re
from typing import Literal

from dreamhooks._text.instructions import is_imperative

Kind = Literal["rule", "decision", "preference"]

PROJECT = r"(?:repo(?:sitory)?|project|code ?base|monorepo|team|company|org|shop)"
SCOPE = rf"(?:(?:in|on|for|across|throughout) (?:this|our|my|the whole) {PROJECT}|around here)"
_NOTES = r"(?:(?:the|your|our|my) )?(?:@?(?:claude|agents)\.md|memory)"
FUTURE = (
    r"(?:from (?:now|here) on(?: out|wards?)?|(?:going|moving) forward(?! with)"
    r"|in (?:the )?future|next time(?= *[,:]| (?!you|we|i )))"
    r"|(?:for (?:the future|future reference|next time)|as a (?:general )?rule(?: of thumb)?|by convention"
    r"|(?:(?:a few|some|our|my|new|house|ground|general|project|team|coding|one|golden|hard) ){0,2}"
    rf"(?:rule|convention|policy|(?:ground|house) rules|conventions)(?: {SCOPE})?(?= ?:)"
    r"|(?:our|the(?: team| project| house)?|my) (?:rule|convention|policy|preference)(?: here)? is"
    r"(?: that| to|(?! not| in | \w+ing\b| \w+ed\b))|(?:a )?note for (?:the future|next time))"
)
# What is to be written into the agent's instructions is meant to last, wherever in the sentence it starts.
TO_WRITE_DOWN = re.compile(
    rf"\b(?:add|put|write|save|note)(?: it| this| a (?:rule|note|line))? (?:to|in|into) {_NOTES}(?: that|:) "
    r"|\b(?:claude|agents|skill)\.md (?:to|we|and) (?:(?:say|mention)(?: that)?|add (?:a )?\w+ that) "
    r"(?!(?:the|how|what|which|where|an?|our|this|it)\b)"
)
REMINDER = (
    r"(?:(?:remember|(?:keep|bear) in mind)(?: that| this(?=:)|(?! (?:to|when|what|how|where|the|my|our)\b))"
    r"|(?:remember|(?:keep|bear) in mind)(?=[,:])|(?:don'?t|do not) forget that|(?:as a )?reminder(?=[,:])"
    r"|make a note that|(?:some |a few )?things to (?:remember|keep in mind)(?=:)"
    r"|(?:in general|generally|normally)(?=,? we (?!.*\bbut\b)|, (?:keep|prefer|don'?t) ))"
)
TOLD = (
    r"(?:(?:(?:as|like) )?i(?:'ve| have)?(?: already| just)? (?:told you|said|keep (?:telling you|saying))"
    r"|how many times (?:do i (?:have|need) to|must i|have i) "
    r"(?:tell you|told you|say(?: it| this)?|repeat (?:myself|this))"
    r"|i (?:think|thought) we (?:said|agreed)|didn'?t (?:i|we) (?:tell you|say|agree)"
    r"|for the (?:last|second|third|\w+th) time)"
    r"(?: (?:before|already|earlier|yesterday|twice|last (?:time|week)|(?:\w+ ){1,2}times))*"
    rf"(?: in {_NOTES})?(?: that)?"
)
CHATTER = (
    r"(?:no+|nope|yes|yeah|yep|ok(?:ay)?|right|exactly|wait"
    r"|stop|wrong|look|listen|well|great|good|thanks|cool|sorry"
    r"|first|second|note|important|again|that's wrong|not quite"
    r"|heads.up|one more thing|shit|god|jesus)(?= ?[,.:;!—–]| -)"
    r"|no(?= (?:no|we|i|you|always|never|don'?t|use)\b)"
    r"|(?:please|pls|also|and|but|so|oh|ah|ok(?:ay)?|hey|hm+|ugh+"
    r"|argh+|dude|bro|man|wtf|ffs|omg|damn(?: it)?|dammit|actually"
    r"|seriously|honestly|btw|by the way|fyi|just so you know"
    r"|come on|anyway|fuck(?: sake)?|for (?:fuck|god)'?s? sake"
    r"|that's why|note that|you (?:idiot|moron))"
)
SWEARING = re.compile(
    r"\b(?:(?:mother)?f[u*]+c?kin[g']?|freaking|frigging|effing|"
    r"(?:god ?)?damn(?:ed)?(?! it)|bloody|stupid|the (?:fuck|hell)) "
    r"|,? \b(?:ffs|wtf|dammit|damn it|for (?:fuck|god)'?s? sake|you "
    r"(?:idiot|moron)|please|pls|thanks|dude|ok(?:ay)?|lol)(?=[.!?]*$)",
    re.IGNORECASE,
)
TEMPORARY = re.compile(
    r"\b(?:for now|right now|just now|yet|this time|today|tonight"
    r"|tomorrow|for the (?:moment|time being)|temporar(?:il)?y"
    r"|currently|at the moment|anything else|nothing else|until "
    r"(?:i|we)(?:'m|'re| are| am| finish| get)|while (?:i|we)(?!(?:'re| are) (?:in|pre))"
    r"|(?:in|for|on|during) th(?:is|e current) (?:one|pr|task|session|branch"
    r"|case|change|fix|commit|step|run|feature|ticket|chat|conversation)"
    r"|maybe|perhaps|probably|might|i guess|i wonder|not sure|seems?"
    r"|looks like|(?:the )?(?:above|below)$|line \d+|option \w\b)\b"
)
REASON = re.compile(
    r"\b(?:because|since(?! (?:the )?(?:last|yesterday|v?\d))"
    r"|otherwise|or else|so that|cause|cuz|bc|due to)\b"
)
CONSEQUENCE = re.compile(
    r"\b(?:br(?:eaks?|oke)|fails?|corrupt\w*|overwrit\w+|wipe[sd]?"
    r"|deletes|deleted|lose|lost|leaks?|rejects?|requires?"
    r"|causes?|caused|costs?|crash\w*|hangs?|flaky|slow(?:er)?"
    r"|faster|safer|(?:re)?generated|deprecated|unsupported|shared"
    r"|protected|rel(?:y|ies) on|depends? on|expects?|treats?"
    r"|blocks?|takes|charges|drifts?|conflicts?|outage|incident|bit us|burned"
    r"|can't|cannot|won't|doesn't (?:support|work|have)|last time|source of truth)\b"
)

TOOL = (
    r"\b(?:p?npm|npx|yarn|bunx?|deno|uvx?|pip3?|poetry|conda"
    r"|python3?|pytest|unittest|jest|vitest|mocha|playwright|cypress"
    r"|pdm|pipenv|pipx|tox|isort|pylint|vite|webpack|ts-node|terraform|tofu"
    r"|ruff|black|flake8|eslint|biome|prettier|mypy|rg|ripgrep|grep"
    r"|sed|rm|sudo|gh|git|jj|docker|podman|cargo|gradle|maven|mvn"
    r"|brew|nix|mise|tabs|spaces|semicolons|emojis?|(?:camel|snake"
    r"|kebab|pascal)[_ -]?case|(?:single|double) quotes|utc|(?<=`)(?:make|just|go))\b"
)
# Things that recur in any project, so that a sentence about them is about more than the task at hand.
ROUTINE = (
    r"\b(?:commits|commit (?:messages?|subjects?|titles?)|prs"
    r"|pull requests|pr (?:titles?|descriptions?)|branches|branch names"
    r"|releases|migrations|changesets?|co-?author\w*|co-authored-by"
    r"|force.push\w*|(?:to|on|into) (?:main|master|prod(?:uction)?)"
    r"|by hand|generated|secrets|emojis?|em.?dashes|docstrings|new "
    r"(?:code|\w+s)|(?:in|from) (?:unit |integration )?tests|(?:every|each) (?:pr|commit|release))\b|--no-verify"
)
# A plural with no article names a whole class of things: "default exports", but not "the exports".
CLASS = (
    r"(?:(?!(?:the|an?|this|that|these|those|my|your|its?|they|them|i|we|you|some|both|two|three|more"
    r"|other|any|to|in|on|for|with|and|of)\b)[a-z`][\w`.-]* ){0,2}"
    r"(?!(?:this|its|yes|as|is|was|has|does|always|changes|things)\b)[a-z]+[^\Wsu]s\b"
)
# These tie a sentence to what is on the screen.
AT_HAND = re.compile(r"\b(?:here|there|this|that|these|those|it|now|just|first|again)\b")
# What a screen should do is a feature being asked for, however absolute its wording.
BEHAVIOUR = (
    r"\b(?:always|never) (?:be |stay |remain )?(?:visible"
    r"|shown?(?! me)|display|appear|hid(?:e|den)|scroll|redirect"
    r"|enabled|disabled|open(?! an? (?:draft )?p))"
)
HABIT = (
    r"(?:use|store|keep(?! \w+ing)|put|write|name|prefer|follow|squash|rebase"
    r"|deploy|release|ship|pin|target|indent|format|version|prefix"
    r"|mock|commit|push|merge|do(?! not| need| have| want| that| this| it))\b"
)
_NO_COMMAND = (
    r"(?:mind|again|been|seen|got|gotten|gets?(?! \w+ (?:from|before))"
    r"|had|said|heard|thought|saw|did|knew|made|ran|went|came|was|were|told"
    r"|the|an?|it|that|this|in|on|at|true|false|null|empty|zero|one|two|three"
    r"|same|good|nice|happy|fun|worth|glad|something|seem|end|see|hit|reach|know|forget(?! to)|and|or"
    r"|\w+[^e\W]ed|\w{3,}ing|\w+[^su\W]s|\d+)\b"
)
EVER = rf"(?:always|never(?:,? ever)?|(?:don'?t|do not) ever|only ever) (?:\w+ly )?(?!{_NO_COMMAND})[a-z`]"
DUTY = r"(?:must|should|shall|ha(?:ve|s) to|needs? to)"
YOU = (
    rf"(?:(?:you|we) (?:also )?{DUTY} |we (?:also )?want to |(?:make|be) sure (?:to|(?:that )?(?:you"
    r"|we)) |remember to |i (?:want|need) you to |let'?s |try to )"
)
DONT = (
    r"(?:don'?t|do not|avoid|(?:you|we) (?:must|should)(?: not|n'?t)|(?:you|we)(?:'re| are) not allowed to)"
)
CONTRAST = r"(?:\bnot|\bnever|instead(?: of)?|rather than|\bover)\b"
_EVENT = (
    r"(?:commit(?:ting)?|push(?:ing)?|merg(?:e|ing)|releas(?:e|ing)|deploy(?:ing)?|publish(?:ing)?"
    r"|(?:open|creat|mak|add|writ|chang|edit|touch|modify|updat)\w* (?:an?|any|anything|new)\b"
    r"|(?:chang|edit|touch|modify)ing (?:the )?(?:\S+ )?(?:files|schemas?|models)\b)"
)
RECURRING = (
    r"(?:(?:whenever|(?:every|each|any) ?time|next time) (?:you|we"
    r"|i (?:ask|say))\b|(?:before|after|for|on|with) (?:every|any) "
    r"(?:\w+ )?(?:commit|push|pr|pull request|merge|release|deploy|change"
    r"|edit)|(?:before|after) each (?:commit|push|pr|release|change)"
    r"|before running (?:the |any )?tests"
    rf"|before (?:you |we |a )?{_EVENT}(?! (?:this|these|that|it|the)\b)|"
    rf"(?:when|after|if) (?:you |we )?{_EVENT}(?! (?:this|these|that|it|the)\b)"
    r"|when (?:writing|adding|creating|naming) \w+s\b)"
)
CONDITION = (
    r"(?:before|after|when|whenever|while|if|unless|for|in|on|with|(?:every|each|any) ?time|next time)\b"
)
GENERAL_SUBJECT = (
    r"(?!(?:it|its|this|that|these|those|they|there|i|we|you|which|what|something|now|then|when|if)\b)"
)
NOT_LASTING = re.compile(
    r"\b(?:i|i'm|i'll|i've|me|my|we'll|you|your|already|still|just"
    r"|now|anymore|done|wrong|broken|failing|ugly|fine|not working|needed)\b"
)


def is_command(clause: str) -> bool:
    return is_imperative(re.sub(rf"^(?:please |just |also |then |first |{YOU})*", "", clause))
