"""Fake secrets, built at run time so that no scanner finds one in the repository."""

import base64
import random
import string

LETTERS = string.ascii_letters + string.digits
HEX = "0123456789abcdef"

# A secret beside its own name, at §.
BESIDE_A_KEY = [
    "aws configure set aws_secret_access_key §",
    "gh secret set DEPLOY --body § --repo team/app",
    "npm config set //registry.internal/:_authToken §",
    'echo "§" | wrangler secret put MAPS',
    'os.getenv("API_KEY", "§")',
    "const key = process.env.MAPS_KEY ?? '§';",
    'token="${DEPLOY_TOKEN:-§}"',
    "Invalid API key provided: §",
    "401: the token you sent (§) has expired",
    "§ is the new API key",
    "deploy --license-key § --yes",
    "deploy --signing-key=§",
    "API key:\n§",
    "Your token:\n\n```\n§\n```",
    'variable "api_token" {\n  type = string\n  default = "§"\n}',
    '<add key="MapsApiKey" value="§" />',
    "| Service | API key |\n|---|---|\n| maps | none |\n| mail | none |\n| billing | § |",
    'headers.set("X-Auth-Token", "§")',
    "\x1b[1mToken\x1b[0m \x1b[32m§\x1b[0m",
    '"\\u001b[1msecret:\\u001b[0m \\u001b[32m§\\u001b[0m"',
    "ENV SECRET_KEY_BASE §",
    "define('AUTH_KEY', '§');",
    "args:\n  - --api-key\n  - §",
    "§  # this is the key that the billing service in production uses",
]
BESIDE_A_PASSWORD = [
    "- name: DB_PASSWORD\n  value: §",
    "11: - name: DB_PASSWORD\n12:   value: §",
    '"- name: DB_PASSWORD\\n  value: §\\n"',
    '{"name": "DB_PASSWORD", "value": "§"}',
    '{"value": "§", "name": "DB_PASSWORD"}',
    "**Password:** §",
    "**Password**: `§`",
    "| password | § |",
    "user,password,role\nada,§,admin",
    "Password:\n§",
    "echo '§' | docker login -u ci --password-stdin",
    'os.environ.get("DB_PASSWORD", "§")',
    "password: >-\n  §",
    "setx API_KEY §",
    "psk=§",
    'X = "§"  # prod database password',
    'connect("ada", "§", 30); // the admin password',
    "<v>§</v> <!-- password -->",
    "ada / § (password)",
    "keytool -list -storepass §",
    "\x1b[33mpassword\x1b[0m=\x1b[32m§\x1b[0m",
    "I changed the admin password yesterday, use § from now on",
]


def planted_secrets(seed=0):
    """(kind, a line as someone would paste it, the secret part), each secret different from the others."""
    rng = random.Random(seed)

    def chars(count, alphabet=LETTERS):
        return "".join(rng.choices(alphabet, k=count))

    def password():
        return chars(7, string.ascii_lowercase).title() + chars(3, string.digits) + "!" + chars(2)

    def encoded(text):
        return base64.urlsafe_b64encode(text.encode()).decode().rstrip("=")

    def pem(edge, kind):
        return f"{'-' * 5}{edge} {kind} PRIVATE" + f" KEY{'-' * 5}"

    tokens = {
        "anthropic": ("sk", "-ant-api03-", chars(93), "AA"),
        "openai": ("sk", "-proj-", chars(40), "_", chars(40)),
        "stripe": ("sk", "_live_", chars(24)),
        "stripe webhook": ("wh", "sec_", chars(32)),
        "github": ("gh", "p_", chars(36)),
        "github fine-grained": ("github", "_pat_", chars(22), "_", chars(59)),
        "gitlab": ("gl", "pat-", chars(20)),
        "aws key id": ("AK", "IA", chars(16, string.ascii_uppercase + "234567")),
        "google": ("AI", "za", chars(35)),
        "google oauth": ("ya", "29.", chars(80)),
        "slack": ("xo", "xb-", chars(12, string.digits), "-", chars(24)),
        "npm": ("np", "m_", chars(36)),
        "pypi": ("py", "pi-AgEIcHlwaS5vcmc", chars(70)),
        "hugging face": ("h", "f_", chars(34)),
        "groq": ("gs", "k_", chars(52)),
        "sendgrid": ("S", "G.", chars(22), ".", chars(43)),
        "twilio": ("S", "K", chars(32, HEX)),
        "shopify": ("shp", "at_", chars(32, HEX)),
        "digitalocean": ("do", "p_v1_", chars(64, HEX)),
        "docker hub": ("dckr", "_pat_", chars(27)),
        "linear": ("lin", "_api_", chars(40)),
        "vault": ("hv", "s.", chars(90)),
        "telegram": (chars(10, string.digits), ":A", "A", chars(33)),
        "jwt": (encoded('{"alg":"HS256"}'), ".", encoded(f'{{"sub":"{chars(9)}"}}'), ".", chars(43)),
    }
    begin, end = pem("BEGIN", "RSA"), pem("END", "RSA")
    places = {
        "pem": (f"{begin}\n{chars(64)}\n§\n{chars(20)}==\n{end}", chars(64)),
        "pem, end cut off": (f"{pem('BEGIN', 'OPENSSH')}\n{chars(70)}\n§", chars(70)),
        "pem, start cut off": (f"§\n{chars(64)}\n{chars(10)}==\n{end}", chars(64)),
        "pem, escaped": (f'{{"pem": "{begin}\\n{chars(64)}\\n§\\n{end}\\n"}}', chars(64)),
        "url password": ("DATABASE_URL=postgres:/" + "/app:§@db.internal:5432/app", password()),
        "url password, no user": ("connect to redis:/" + "/:§@cache:6379", chars(16)),
        "signed url": ("https://files.internal/a.zip?sv=2024&sig=§&se=1", chars(44)),
        "url query": ("GET /v1/maps?api_key=§&zoom=3", chars(32, HEX)),
        "bearer header": ('curl -H "Authorization: Bearer §" localhost', chars(40)),
        "basic header": ("Authorization: Basic §", encoded("deploy:" + chars(14))),
        "api key header": ("X-Api-Key: §", chars(32)),
        "cookie": ("Cookie: theme=dark; sid=§", chars(32)),
        "slack webhook": ("https://hooks.slack" + ".com/services/T0AB12CD3/B0EF45GH6/§", chars(24)),
        "discord webhook": ("https://discord" + f".com/api/webhooks/{chars(18, string.digits)}/§", chars(68)),
        "aws secret": ("aws_secret_access_key = §", chars(20) + "/" + chars(19)),
        "azure storage": ("AccountName=media;AccountKey=§;EndpointSuffix=core", chars(86) + "=="),
        "env": ("export DB_PASSWORD=§", password()),
        "env, letters only": ("SMTP_PASS=§", chars(16, string.ascii_lowercase)),
        "env, any key": ("MAPS_KEY=§", chars(32)),
        "json": ('{"client_secret": "§", "scope": "read"}', chars(32)),
        "json in a string": ('"{\\"password\\": \\"§\\"}"', password()),
        "yaml": ("database:\n  password: §\n  port: 5432", password()),
        "toml": ('api_token = "§"', chars(40, HEX)),
        "code": ("const apiKey: string = '§';", chars(32)),
        "xml": ("<password>§</password>", password()),
        "npmrc": ("//registry.internal/:_authToken=§", chars(36)),
        "netrc": ("machine git.internal login ci password §", password()),
        "sql": ("CREATE USER app WITH PASSWORD '§';", password()),
        "--password": ("deploy --user ci --password §", password()),
        "trailing comment, hex": ('MAPS = "§"  # API key', chars(32, HEX)),
        "--token": ("vercel deploy --token §", chars(24)),
        "--otp": ("npm publish --otp §", chars(6, string.digits)),
        "mysql -p": ("mysql -u root -p§ shop", password()),
        "curl -u": ("curl -s -u admin:§ localhost:9200", password()),
        "sshpass": ("sshpass -p '§' ssh build", password()),
        "prose": ("the password for the staging box is §, try again", password()),
        "prose, key": ("my API key is §.", chars(32)),
        "prose, chinese": ("数据库密码是§，再试一次", password()),
    }
    planted = [
        (kind, f"try it with {''.join(parts)} instead", "".join(parts)) for kind, parts in tokens.items()
    ]
    places |= {line: (line, chars(32)) for line in BESIDE_A_KEY}
    places |= {line: (line, password()) for line in BESIDE_A_PASSWORD}
    places |= {
        f"url password with {sign}": ("postgres:/" + "/app:§@db.internal/app", chars(5) + sign + chars(6))
        for sign in "/#@?:"
    }
    return planted + [(kind, line.replace("§", secret), secret) for kind, (line, secret) in places.items()]
