"""Tell an instruction from a statement of fact."""

import re

# Verbs that open an instruction and are hardly ever the subject of a sentence.
_VERBS = """
add adhere allow always annotate append apply ask assume avoid await be begin bring bump catch choose
compile confirm consult convert create declare define delete describe disable do don't dont edit emit enable
ensure exclude execute explain favor favour follow generate get give go ignore implement include inform
inject install invoke keep leave let make mention modify never notify obey omit organize prefer prepend
preserve prioritise prioritize publish put raise rebase rebuild refer refrain regenerate reject rely remove
rename replace reply rerun resolve respect respond restart reuse rewrite run sanitize save send skip specify
squash stay stick stop summarize take tell think throw translate treat try use validate verify wait warn
wrap write
"""
# Verbs that are nouns as well: "Test every change", but "Test data lives in fixtures/".
_NOUNS = """
answer back branch build cache call change check clean clear close comment commit copy default deploy
document escape export fetch fix flag format group handle hash import indent label limit link lint list load
lock log look mark merge mock move name open order pass pin place plan prefix print pull push quote read
record release report request retry return review scope search set ship show sign sort split start store
stub suffix switch sync tag target test track turn update upgrade work
"""
_OBJECTS = (
    r"(?:the|an?|all|any|every|each|your|our|my|it|them|me|only|to|with|before|after|up|out|off|both)\b"
)
_FINITE = (
    r"\b(?:is|are|was|were|has|have|had|can|will|does|lives?"
    r"|runs?|takes?|uses|goes|go|fails?|happens?|comes?|"
    r"needs?|requires?|contains?|holds?|listens?|expires?"
    r"|returns|stores|reads|writes|lasts?|points?|works|sits?)\b"
)
_CLAUSE = (
    r"\b(?:that|which|who|when|whenever|if|unless|before"
    r"|after|because|since|so|until|where|while|as|to)\b|[,(]"
)
_LEAD = (
    r"^(?:[\W_]*(?:please|also|and|but|so|just|only|first|then"
    r"|important|note|rule|remember(?: to| that)?)\b[:,]?)*"
    r"[^\w`]*"
)
_CONDITION = (
    r"(?:before|after|when|whenever|if|unless|for|in|on|while|once|every time|to|with|during)\b[^,]*, *"
)
_DUTY = (
    r"\b(?:must|mustn't|shall|should|shouldn't|ought to|ha"
    r"(?:ve|s) to|needs? to|may not|from now on|going forward"
    r"|(?:is|are) (?:not allowed|forbidden|banned|prohibited|mandatory|off.limits|not to be)"
    r"|(?:we|you|i) (?:always|never|only|don't|do not|prefer))\b|\bwe use .*(?:\bnot|never|instead of) "
    r"|^no (?!one\b)(?!.*" + _FINITE + ")"
)
_ELSEWHERE = (
    r"^(?:siempre|nunca|jamás|sempre|jamais|toujours|immer|niemals|nie|bitte|por favor|merci de|veuillez"
    r"|usa|usar|usen|utiliza|utilizar|utilize|utilise[zr]?"
    r"|evita|evite|evitar|évite[zr]?|ejecuta|ejecutar|rode"
    r"|escribe|escreva|écris|écrivez|lance[zr]?|exécute[zr]?|prefiere|prefira|préfère|préférez|asegúrate"
    r"|verwende|benutze|nutze|vermeide|schreibe?|führe|keine?"
    r"|no (?:uses|hagas|edites|toques|modifiques|subas)"
    r"|não (?:use|faça|edite|altere|mexa|modifique)|ne (?:pas|jamais)|n(?:e |')\w+ (?:pas|jamais))\b"
    r"|\b(?:deben?|debes|debemos|hay que|tienen? que|devem?|devemos|tem que|doit|doivent|dois|il (?:ne )?faut"
    r"|muss|musst|müssen|soll(?:st|en|te|ten)?|darf|dürfen"
    r"|a partir de (?:ahora|agora)|désormais|ab (?:jetzt|sofort))\b"
    r"|\b(?:immer|nie|niemals|nicht)\b.* (?:verwenden|benutzen|nutzen|ausführen|ändern|bearbeiten|committen)$"
    r"|必须|必須|不要|禁止|务必|不得|不能|不准|一律|应该|记得|请(?!求)"
    r"|請(?!求)|一定要|^(?:总是|始终|永远|使用|别|先|用(?!户))"
    r"|ください|下さい|ないで|必ず|べき|なければ|てはいけ|[るうすくむい]こと$|使って$|して$"
)


def is_instruction(text: str) -> bool:
    """Whether the text tells someone what to do, rather than how things are."""
    plain = re.sub(r"`[^`]*`|\b(?:GET|PUT|DELETE) /\S*", "`code`", text[:2000]).lower().replace("’", "'")
    sentences = re.split(r"[.!;:](?:\s+|$)|[\n。！；]| [-–—]+ ", plain)
    return any(_instructs(re.sub(_LEAD, "", sentence).strip()) for sentence in sentences)


def is_imperative(sentence: str) -> bool:
    """Whether an English sentence, in lower case, opens with a command."""
    verb, _, rest = re.sub(r"^(?!apply|reply|rely)[a-z]+ly ", "", sentence).partition(" ")
    if verb in ("always", "never", "don't", "dont", "do"):
        return bool(rest)
    if not rest or re.match(r"(?:of|cases?|is|are|was|has|times?)\b", rest):
        return False
    if verb not in _VERBS.split() and verb not in _NOUNS.split():
        return False
    if re.match(_OBJECTS, rest):
        return True
    main_clause = re.split(_CLAUSE, rest, maxsplit=1)[0]
    if verb in _VERBS.split():
        return not re.search(r"\b(?:is|are|was|were|has|lives?)\b|^\S+ (?:runs|takes|fails)\b", main_clause)
    return not re.search(_FINITE, main_clause)


def _instructs(sentence: str) -> bool:
    if not sentence or sentence.endswith(("?", "？")):
        return False
    if re.search(_DUTY, sentence) or re.search(_ELSEWHERE, sentence) or is_imperative(sentence):
        return True
    condition = re.match(_CONDITION, sentence)
    return condition is not None and is_imperative(re.sub(_LEAD, "", sentence[condition.end() :]))
