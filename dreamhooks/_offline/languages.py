"""The plain markers of a standing rule in Chinese, Japanese, Spanish, Portuguese, French and German."""

import re
from dataclasses import dataclass

from dreamhooks._offline.signals import TOOL, Kind


@dataclass(frozen=True, slots=True)
class Language:
    """Patterns over a lower-case sentence."""

    rule: str
    decision: str
    preference: str
    passing: str  # a question, a guess, a one-off, or an object that only the conversation explains
    chatter: str
    reason: str


_CLAUSE = r"(?:^|[,;:] )"
_CJK_CLAUSE = r"(?:^|[，,；：、 ])"
_GERMAN_VERBS = (
    r"(?:verwenden|benutzen|nutzen|ausführen|laufen lassen"
    r"|schreiben|pushen|committen|bearbeiten|ändern|speichern)"
)

LANGUAGES = (
    Language(
        rule=(
            rf"{_CJK_CLAUSE}(?:请|請|你|我[们們])?(?:以[后後]"
            r"|今[后後]|往[后後]|[从從][现現]在(?:[开開]始|起)|下次)"
            r"(?!再|可能|可以|也[许許]|[会會]).{0,25}(?:都"
            r"|不要|[别別]|[请請]|用|[记記]得|必[须須]|一律|要|先)"
            r"|(?:永[远遠]|[绝絕][对對]|千[万萬]|任何[时時]候)都?"
            r"(?:不要|[别別]|不准|不[许許])|一律(?:使?用|不|要)"
            rf"|{_CJK_CLAUSE}(?:禁止|[严嚴]禁|(?:[请請])?[记記]住"
            r"|[请請]?(?:始[终終]|[总總]是|永[远遠])(?:要|使?用|先))"
            r"|我[们們].{0,6}?(?:只|都|一直|[统統]一)(?:使?用"
            r"|做|存)|我[们們].{0,6}用.{1,25}(?:不用|不是|不要用)"
            r"|(?:每次.{1,20}|(?:提交|推送|合[并併]|[发發][布佈]|commit"
            r"|push).{0,4}前)[，,]?(?:都要|都必|必[须須]|一定要|[务務]必|[记記]得|[请請]|要先|都先)"
            r"|(?:[这這][个個]|本|我[们們]的?)(?:[项項]目|專案"
            r"|[仓倉][库庫]).{0,10}(?:只用|不要|必[须須]|[统統]一|禁止|用.{1,20}不)"
            rf"|(?:不要|[别別])再?使?用 ?(?a:{TOOL})|(?:不要|[别別])再(?:使?用|加|[写寫]).{{2,20}}了"
            r"|(?:不要|[别別])(?:直接(?:推|提交|push|commit).{0,4}(?:main|master|主分支)|手[动動](?:修?改|[编編][辑輯]))"
            r"|(?:所有|每[个個]).{1,12}都必[须須](?!是)|先.{2,20}每次都要[。！]?$|每次[改提写寫].{0,12}都要|[统統]一使?用.+因[为為]"
        ),
        decision=r"我[们們](?:已[经經])?(?:[决決]定|[选選][择擇]?了).{3}",
        preference=r"我(?:比[较較]|更|一向)(?:喜[欢歡]|偏好)用",
        passing=r"[吗嗎呢]|[暂暫][时時]|[这這]次|先不要|先[别別]|[为為]什[么麼]"
        r"|是不是|今天|[帮幫]我|我[还還]|[这這那][样樣]|[这這那][个個](?![项項專仓倉])",
        chatter=r"(?:不[对對是]?|好的?|[对對]|另外|[还還]有|[请請]?[记記]住|我(?:不是"
        r"|已[经經]|都)?(?:跟你|和你)?[说說][过過了]+(?:多少次了?)?)[，,：:！ ]+",
        reason=r"因[为為]|否[则則]|不然|原因是|以免",
    ),
    Language(
        rule=(
            r"(?:今後|これから[はも]|次回から|次から|以後|常に|必ず|毎回"
            r"|絶対に?|いつも|このプロジェクトでは|このリポジトリでは|うちでは)"
            r".{2,}(?:ください|下さい|ないで|こと|禁止|使って|[しいっ]て|ましょう"
            r"|使います|使う|使わない|使いません|使っています)(?:ね|よ)?(?:[。！!、]|$)"
            r"|は(?:使用)?禁止(?:です)?(?:[。！]|$)"
        ),
        decision=r"(?:ことに(?:しました|した|決め)|を採用し(?:ました|た))",
        preference=r"(?:の方|のほう)が好[きみ]",
        passing=r"か[。]?$|今回|とりあえず|一旦|いったん|まだ|今日"
        r"|なぜ(?!なら)|^[こそあ]れ[をは]|[はに][こそ]れを",
        chatter=r"(?:いいえ|いや|違う|違います|はい|あと|だから|前にも言(?:った"
        r"|いました)(?:けど|が|よね)|何度も言(?:うけど|いますが))[、, ]+",
        reason=r"なぜなら|理由は|からです|ためです|ので|ないと",
    ),
    Language(
        rule=(
            rf"{_CLAUSE}(?:a partir de ahora|de ahora en adelante|en adelante|recuerda que|la próxima vez)\b"
            rf"|{_CLAUSE}(?:nunca (?:uses|hagas|edites|subas|toques|modifiques"
            r"|pongas|escribas|borres|ejecutes|añadas|agregues|usar|hacer)"
            r"|siempre (?:usa|utiliza|ejecuta|haz|escribe|corre|añade|agrega|pon|usar|debes|hay que)"
            r"|(?:usa|utiliza|ejecuta|haz|escribe|corre|añade|responde) siempre|no \w+[ae]s nunca"
            r"|(?:siempre|nunca|solo|sólo) (?:usamos|hacemos|guardamos)"
            r"|(?:aquí )?usamos .{1,40}(?:\bno|en (?:vez|lugar) de)"
            r"|en este (?:proyecto|repo\w*),? (?:no |siempre |solo )?(?:\w+mos|se usa|usa|uses)"
            r"|(?:antes de (?:cada|hacer)|cada vez que \w+[ae]s) .*\b(?:ejecuta|corre|actualiza|añade))\b"
        ),
        decision=r"^(?:decidimos|hemos decidido|elegimos|optamos por) ",
        preference=r"^(?:yo )?prefiero (?!que|la |el )",
        passing=r"¿|\b(?:por ahora|de momento|todavía|esta vez|hoy|quizás?|tal vez|eso|esto)\b",
        chatter=r"(?:no|vale|sí|oye|por favor|además|joder)[,:!] *|"
        r"(?:ya )?te (?:lo )?(?:dije|he dicho)(?: que|[,:]) ",
        reason=r"\b(?:porque|ya que|si no|de lo contrario)\b",
    ),
    Language(
        rule=(
            rf"{_CLAUSE}(?:a partir de agora|de agora em diante|daqui (?:pra"
            r"|para a|para|em) (?:frente|diante)|lembre(?:-se)? (?:de )?que"
            r"|(?:nunca|jamais|sempre) (?:use|utilize|faça|edite|rode"
            r"|execute|escreva|altere|mexa|adicione|coloque|suba|commite)"
            r"|(?:use|utilize|rode|execute|faça|escreva|responda) sempre"
            r"|(?:nós )?(?:sempre|nunca|só) (?:usamos|fazemos)"
            r"|(?:nós |aqui )?(?:usamos|a gente usa) .{1,40}(?:não|em vez de|ao invés de)"
            r"|nes[ts]e (?:projeto|repo\w*),? (?:não |nós |sempre |só )?(?:\w+mos|use|a gente)"
            r"|(?:antes de (?:cada|fazer|commitar)|sempre que"
            r"|toda vez que) .*\b(?:rode|execute|atualize|adicione))\b"
        ),
        decision=r"^(?:nós )?(?:decidimos|escolhemos|optamos por) ",
        preference=r"^(?:eu )?prefiro (?!que|[oa] )",
        passing=r"\b(?:por enquanto|por agora|ainda|des[ts]a vez|hoje|talvez|isso|isto)\b",
        chatter=r"(?:não|sim|olha|cara|porra)[,:!] *|(?:eu )?já (?:te )?(?:disse|falei)(?: que|[,:]) ",
        reason=r"\b(?:porque|pois|já que|senão|caso contrário)\b",
    ),
    Language(
        rule=(
            rf"{_CLAUSE}(?:désormais|dorénavant|à partir de maintenant"
            r"|à l'avenir|(?:souviens|rappelle)-toi que|n'oublie pas que"
            r"|(?:utilise|lance|exécute|ajoute|mets|fais|écris|réponds"
            r"|vérifie|\w+ez) toujours|toujours (?:\w+er|faire|mettre|écrire)"
            r"|n(?:e |')(?:utilise|modifie|fais|pousse|touche|mets"
            r"|commite?|supprime|lance|édite|\w+ez) jamais|ne jamais"
            r"|il (?:ne )?faut (?:toujours|jamais)|(?:on|nous) (?:n')?utilis(?:e"
            r"|ons) .{0,40}(?:pas|toujours|jamais|uniquement|plutôt que|au lieu de)"
            r"|dans ce (?:projet|dépôt|repo),? (?:on|nous|utilise)"
            r"|(?:avant (?:chaque|de (?:committ?er|pousser))|"
            r"(?:à )?chaque fois que tu) .*\b(?:lance|exécute|mets|ajoute)z?)\b"
        ),
        decision=r"^(?:on a|nous avons) (?:décidé|choisi|opté) ",
        preference=r"^je préfère (?!que|l[ea] )",
        passing=r"\b(?:pour l'instant|pour le moment|pas encore"
        r"|cette fois|aujourd'hui|peut-être|ça|cela|ceci)\b",
        chatter=r"(?:non|oui|bon|putain|s'il te plaît)[,:!] *|je "
        r"(?:te l|t)'ai (?:déjà )?dit(?: que | qu'| ?[,:] )",
        reason=r"\b(?:parce qu|car\b|sinon|puisqu)",
    ),
    Language(
        rule=(
            r"\b(?:ab (?:jetzt|sofort)|von (?:jetzt|nun) an|in zukunft (?:bitte"
            r"|immer|nie|keine?))\b|^(?:künftig|in zukunft|denk daran|merk dir)\b"
            rf"|{_CLAUSE}(?:(?:verwende|benutze?|nutze?|führe?|schreibe?|mache?|pushe?"
            rf"|committe|bearbeite|ändere|antworte) (?:\S+ ){{0,4}}(?:immer|nie|niemals)"
            rf"|(?:immer|nie|niemals) (?!wenn|noch|wieder).*{_GERMAN_VERBS}"
            r"|wir (?:verwenden|benutzen|nutzen|speichern|machen) .{0,40}\b"
            r"(?:immer|nie|niemals|nur|nicht|statt|kein\w*)"
            r"|in diesem (?:projekt|repo\w*) \w+en wir"
            rf"|vor jedem (?:commit|push|release|merge) .*(?:{_GERMAN_VERBS}|musst))\b"
        ),
        decision=r"^wir haben (?:uns .*entschieden|beschlossen|entschieden)",
        preference=r"^ich bevorzuge (?!d(?:ie|en|as) )",
        passing=r"\b(?:vorerst|erstmal|noch nicht|immer noch"
        r"|diesmal|heute|vielleicht)\b|^\w+ das (?:nie|immer)",
        chatter=r"(?:nein|ja|also|mensch|verdammt)[,:!] *|bitte "
        r"|ich habe? (?:dir )?(?:doch |schon )*gesagt[,:] (?!dass)",
        reason=r"\b(?:weil|denn|sonst|andernfalls)\b",
    ),
)

CHATTER = "|".join(language.chatter for language in LANGUAGES)
REASON = re.compile("|".join(language.reason for language in LANGUAGES))


def foreign_kind_of(sentence: str) -> Kind | None:
    """What a sentence in one of these languages states, if it is meant to last."""
    statement = REASON.split(sentence, maxsplit=1)[0] or sentence
    kinds: tuple[Kind, ...] = ("decision", "preference", "rule")
    for language in LANGUAGES:
        for kind in kinds:
            if re.search(getattr(language, kind), sentence):
                return None if re.search(language.passing, statement) else kind
    return None
