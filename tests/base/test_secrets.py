import base64
import json
from urllib.parse import quote

import pytest

from glassfirm.base.output import Capture
from glassfirm.base.secrets import (
    MASK,
    Mask,
    Secrets,
    is_private,
    key_fragments,
    named_secrets,
    secrets_in,
    secrets_in_variables,
)
from tests import keys
from tests.keys import AWS_ID, AWS_SECRET, GITHUB, HEX, MODEL, PASSWORD, PEM, noise, shows

SECRET = 'pä"ss/word'


@pytest.mark.parametrize(
    "form",
    [
        SECRET,
        json.dumps(SECRET)[1:-1],
        json.dumps(SECRET, ensure_ascii=False)[1:-1],
        quote(SECRET, safe=""),
        base64.b64encode(SECRET.encode()).decode().rstrip("="),
    ],
)
def test_a_secret_is_masked_in_each_form_and_each_kind_of_data(form):
    mask = Mask([f"{SECRET}\n"])
    assert mask(f"<{form}>") == "<***>"
    assert mask.in_bytes(f"<{form}>".encode()) == b"<***>"
    assert mask.in_json({"a": [form, 1, None]}) == {"a": ["***", 1, None]}


def test_a_secret_of_several_lines_is_masked_line_by_line():
    assert Mask(["first line\n}\n  second line"])("second line }\r\nfirst line") == "*** }\r\n***"


def test_short_values_are_left_alone():
    assert Mask(["abc", ""])("abc YWJj") == "abc YWJj"
    assert Mask(["none", "longer"], "[hidden]", shortest=6)("none longer") == "none [hidden]"


def test_secrets_that_overlap_leave_no_part():
    assert Mask(["abcd", "cdefgh", "defg"])("<abcdefgh> abcdabcd") == "<***> ******"


def test_a_stream_is_masked_alike_wherever_it_is_split():
    mask = Mask(["s3cr", "s3cret-and-more", "口令口令"])
    data = "a s3cret-and-more 口令口令 s3 s3cr".encode()
    for size in range(1, len(data)):
        capture = Capture(mask)
        for start in range(0, len(data), size):
            capture.add(data[start : start + size])
        assert capture.text() == "a *** *** s3 ***"
    assert mask.split("s3cr, then s3cre") == ("***, then ", "s3cre")


def test_the_ends_of_a_key_are_masked_where_a_server_echoes_them():
    key = "sk-proj-0123456789abcdef"
    mask = Mask([key], "[key]", patterns=key_fragments(key))
    assert mask(f"Not {key}. Nor sk-proj-01****cdef") == "Not [key]. Nor [key]"


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        *(("used {} today", key) for key in (AWS_ID, GITHUB, MODEL, keys.STRIPE, keys.NPM)),
        ('"line\\n{}"', GITHUB),
        ("https://hooks.slack.com/services/{}", f"T01/B02/{noise(1, 24)}"),
        ("aws_secret_access_key = {}", AWS_SECRET),
        ('{{"apiKey": "{}", "b": 1}}', HEX),
        ('{{\\"client_secret\\": \\"{}\\"}}', HEX),
        ("SECRET_KEY = '{}'", f"django-insecure-{noise(2, 20)}(%s#{noise(3, 20)}"),
        ("-DB_PASSWORD={}", PASSWORD),
        ("export MAPS_KEY={}", HEX),
        ('password: str = "{}"', PASSWORD),
        ('password = "{}"', "correct-horse-battery-staple"),
        ("define('DB_PASSWORD', '{}');", PASSWORD),
        ("//registry.test/:_authToken={}", HEX),
        ("<password>{}</password>", HEX),
        ("https://api.test/v1?api_key={}&page=2", HEX),
        ("postgres://app:{}@db.test/shop", "marmalade"),
    ],
)
def test_a_secret_is_known_by_its_shape_or_name_and_nothing_else_changes(text, secret):
    masked = Secrets()(text.format(secret))
    assert masked == text.format(MASK) == Secrets()(masked)


ORDINARY = f"""\
password = request.form["password"]
user.password = hash_sha256(password2)
login(password=password1, api_key=settings.API_KEY_V2, secret=s3_secret)
connect(SECRET_KEY=key_for_v2, DB_PASSWORD=vault.get2("db"))
token = lexer.next_token()
password: Base64String
private_key: Ed25519PrivateKey
proxy = "socks5://<username>:<password>@proxy-host2"
const apiKey = process.env.S3_API_KEY;
fields = ["password", "password2again", "DB_PASSWORD", "S3_BUCKET_NAME"]
labels = {{"password": "Password", "reset_password": "auth.reset.title", "secret": "请输入6位密码"}}
password = "password123"
PASSWORD = "^(?=.*[0-9]).{{8,}}$"
STORAGE_KEY = "todos-v2-items"
token = "ERC20Token"
DB_PASSWORD=${{DB_PASSWORD_2}}
DB_PASSWORD=$PG16_PASS
url = f"postgres://{{user}}:{{password2}}@db"
DATABASE_URL=postgres://user:password@localhost:5432/app
OPENAI_API_KEY=sk-your-key-here-0000111122223333
GITHUB_TOKEN=ghp_{"x" * 36}
private_key = "/etc/ssl/private/site2024.pem"
class="sk-folding-cube-animation-two"
"generate-password": "^1.7.1-beta3",
"registry-auth-token": "npm:5.0.2",
"integrity": "sha512-{base64.b64encode(noise(1, 64).encode()).decode()}"
hash = "sha256:{HEX}{HEX}"
golang.org/x/oauth2/token v0.1.0 h1:{noise(2, 43)}=
commit {HEX}12345678
PUBLIC_KEY = "{noise(3, 44)}"
if text.startswith("{PEM.splitlines()[0]}"):
    return loadPrivateKeyFromTraditionalFormat(text)
"""


@pytest.mark.parametrize("line", [*ORDINARY.splitlines(), ORDINARY], ids=lambda line: line[:30])
def test_ordinary_code_hashes_and_placeholders_are_left_alone(line):
    assert Secrets()(line) == line
    assert secrets_in("app.py", line.encode()).values == []


@pytest.mark.parametrize("form", [str, json.dumps, lambda text: text.replace("\n", "\r\n+ ")])
def test_a_private_key_is_masked_line_by_line(form):
    expected = PEM
    for line in keys.PEM_LINES:
        expected = expected.replace(line, MASK)
    assert Secrets()(form(PEM + HEX)) == form(expected + HEX)


def test_random_keys_are_found_whatever_their_letters():
    for seed in range(300):
        for text in (f"ghp_{noise(seed, 36)}", f'api_key = "{noise(seed, 32)}"'):
            assert MASK in Secrets()(text), text


def test_what_a_file_holds_is_masked_with_no_name_beside_it_and_cut_or_encoded():
    mask = Secrets(secrets_in("a.py", f'API_KEY = "{AWS_SECRET}"\nM = "{MODEL}"'.encode()).values)
    for start in range(len(AWS_SECRET) - 15):
        assert mask(f"<{AWS_SECRET[start : start + 16]}>") == f"<{MASK}>"
    for name in ("a", "ab", "abc"):
        encoded = base64.encodebytes(f"{name * 20}:{AWS_SECRET}".encode()).decode()
        assert len(mask(encoded).replace(MASK, "")) < len(encoded) - 35
    assert mask(f'startswith("{MODEL[:13]}")') == f'startswith("{MODEL[:13]}")'


@pytest.mark.parametrize(
    ("path", "text", "found"),
    [
        ("config.yml", "password: hunter2hunter2", ["hunter2hunter2"]),
        ("config.py", "password = hunter2hunter2", []),
        ("client.py", f'token = "{HEX}"', [HEX]),
        ("client.py", f'H = "Bearer {HEX}"', [HEX]),
        ("prod.env", f"WHATEVER={HEX}\nDB_PASSWORD=postgres\nPORT=8080", [HEX]),
        (".netrc", f"machine a.test login me password {PASSWORD}", [PASSWORD]),
        ("tests/test_login.py", f'password = "{PASSWORD}"\nreal = "{GITHUB}"', [GITHUB]),
        (".env.example", f"API_KEY=sk-{'1234567890abcdef' * 2}\nDB_PASSWORD=s3cr3t-one", []),
    ],
)
def test_a_files_name_says_how_to_read_it(path, text, found):
    findings = secrets_in(path, text.encode())
    assert findings.values == found
    mask = Secrets(findings.values)
    mask.allow(" ".join(findings.harmless))
    assert mask(text).count(MASK) == len(found)


def test_a_key_in_a_utf16_file_is_masked_as_cat_prints_it():
    data = f'$Password = "{PASSWORD}"\r\n'.encode("utf-16")
    masked = Secrets(secrets_in("deploy.ps1", data).values).in_bytes(data)
    assert MASK.encode() in masked and not shows(
        masked.replace(b"\0", b"").decode("latin-1"), PASSWORD
    )


def test_only_variables_that_hold_secrets_count():
    variables = {"PWD": "/a/b2", "TOKENIZERS": "false", "API_KEY": "ollama", "my_token": HEX}
    found = secrets_in_variables(variables | {"INDEX": f"https://me:{AWS_ID.lower()}@pypi.test"})
    assert sorted(found) == sorted([HEX, AWS_ID.lower()])


def test_an_agent_gets_back_what_it_wrote_and_the_tokens_of_its_own_server():
    mask = Secrets([HEX])
    mask.allow(f'login("bob", "{PASSWORD}", "{GITHUB}", "{HEX}")')
    own = f'password="{PASSWORD}" {GITHUB} {{"access_token": "{noise(1, 40)}"}}'
    assert mask(f"{own} {HEX} {MODEL}") == f"{own} {MASK} {MASK}"


SPREAD = f"a {GITHUB} b\nDB_PASSWORD={PASSWORD}\n{PEM}c {HEX} d\n".encode()
SPREAD_SECRETS = [GITHUB, PASSWORD, HEX, *keys.PEM_LINES]


def test_no_cut_of_long_output_shows_a_part_of_a_secret():
    mask = Secrets([HEX])
    for limit in range(4, len(SPREAD) + 40, 7):
        capture = Capture(mask, limit)
        for chunk in (SPREAD, b"." * 100_000 + b"\n", SPREAD):
            capture.add(chunk)
        assert not any(shows(capture.text(), secret, 5) for secret in SPREAD_SECRETS)


@pytest.mark.parametrize("size", [1, 3, 10, 50])
def test_output_that_is_taken_in_pieces_shows_no_secret_and_loses_nothing_else(size):
    capture, shown = Capture(Secrets([HEX])), ""
    for start in range(0, len(SPREAD), size):
        capture.add(SPREAD[start : start + size])
        shown += capture.take(last=False)
    shown = (shown + capture.take(last=True)).replace(MASK, "")
    assert not any(shows(shown, secret, 5) for secret in SPREAD_SECRETS)
    assert all(part in shown for part in (" b\nDB_PASSWORD=", "-----END RSA", "\nc ", " d\n"))


@pytest.mark.parametrize("prompt", ["Password: ", "On http://localhost:8000", "Ready"])
def test_an_unfinished_line_is_not_held_back(prompt):
    capture = Capture(Secrets([HEX, "y" + HEX]))
    capture.add(prompt.encode())
    assert capture.take(last=False) == prompt


@pytest.mark.parametrize(
    ("path", "text", "private"),
    [
        *((path, "", True) for path in (".env", "a/.env.local", "PROD.ENV", ".aws/credentials")),
        *((path, "", True) for path in ("id_rsa", ".ssh/work", "terraform.tfstate", "a.p12")),
        *((path, "", False) for path in (".env.example", "sample.env", "id_rsa.pub", "secrets.py")),
        *((path, "", False) for path in ("env", "environment.yml", "credentials/index.ts")),
        (".npmrc", "//registry.test/:_authToken=short", True),
        (".npmrc", "# Ours\nengine-strict=true\n//registry.test/:_authToken=${NPM_TOKEN}", False),
        ("site.pem", PEM, True),
        ("deploy_key", PEM, True),
        ("site.pem", PEM.replace("RSA PRIVATE KEY", "CERTIFICATE"), False),
        ("api.key", HEX, True),
        ("answers.key", "1 b\n2 c", False),
    ],
    ids=lambda value: str(value)[:20],
)
def test_which_files_are_there_to_hold_credentials(path, text, private):
    assert is_private(path, text.encode()) == private


def test_a_value_is_a_secret_by_a_telling_name_unless_it_only_describes_one(tmp_path):
    telling = ["API_KEY_2", "DB_PASS", "PGPASSWORD", "MYSQL_PWD", "x-auth", "tokenValue", "Cookie"]
    for name in telling:
        assert list(named_secrets([(name, " 123456\n")])) == ["123456"], name
    assert list(named_secrets([("Authorization", "Bearer abcd")])) == ["Bearer abcd", "abcd"]
    others = {
        "MAX_OUTPUT_TOKENS": "32000",
        "GIT_AUTHOR_NAME": "Ada",
        "AUTH_TYPE": "oauth",
        "USE_AUTH": "true",
        "KEYMAP": "emacs",
        "PWD": "/nowhere",
        "APP_CREDENTIALS": str(tmp_path),
    }
    assert list(named_secrets(others.items())) == []
