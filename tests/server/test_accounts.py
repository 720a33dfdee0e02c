from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import update

from medbench.server import accounts, credentials, logins, site, tokens
from medbench.server.permissions import OPERATOR
from medbench.server.refusals import Refusal
from medbench.server.schema import Base, Code, LoginAttempt, WebSession, now

REAL_HASHER = credentials._hasher
"""Taken before `cheap_passwords` replaces it."""


def outcome(call, *arguments):
    try:
        call(*arguments)
    except Refusal as refusal:
        return refusal.why
    return "ok"


def backdate(context, column):
    with context.sessions.begin() as session:
        session.execute(update(column.class_).values({column: now() - timedelta(hours=1)}))


def test_a_new_site_has_no_account_and_no_open_sign_up(context, password):
    assert accounts.list_users(context, OPERATOR) == []
    assert outcome(accounts.sign_up, context, "first", password) == "signup_closed"
    site.set_open_signup(context, OPERATOR, True)
    assert not accounts.sign_up(context, "first", password).is_organiser


@pytest.mark.usefixtures("owner")
def test_names_and_passwords(context, password):
    site.set_open_signup(context, OPERATOR, True)
    cases = [
        ("某实验室", password, "ok"),
        ("lab@example.org", password, "ok"),
        ("ＯＷＮＥＲ", password, "name_taken"),
        ("", password, "invalid"),
        ("<b>", password, "invalid"),
        ("a\x00b", password, "invalid"),
        ("x" * 65, password, "invalid"),
        ("short", "123456789", "invalid"),
    ]
    assert [(name, word, outcome(accounts.sign_up, context, name, word)) for name, word, _ in cases] == cases


@pytest.mark.usefixtures("owner")
def test_an_invitation_makes_one_account_and_outlives_a_taken_name(context, password):
    code = accounts.invite(context, OPERATOR)
    assert outcome(accounts.sign_up, context, "owner", password, code) == "name_taken"
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda n: outcome(accounts.sign_up, context, f"lab{n}", password, code), range(4))
        assert sorted(results) == ["bad_code"] * 3 + ["ok"]


def test_a_code_has_one_purpose_and_expires(context, password):
    code = accounts.invite(context, OPERATOR)
    assert outcome(accounts.finish_reset, context, code, password) == "bad_code"
    backdate(context, Code.expires_at)
    assert outcome(accounts.sign_up, context, "late", password, code) == "bad_code"


def test_a_reset_ends_every_way_in(context, owner, password):
    cookie, (_, token) = logins.start_session(context, owner), tokens.create_token(context, owner, "mine")
    stale, code = (accounts.start_reset(context, OPERATOR, "Owner") for _ in range(2))
    assert logins.user_of_session(context, cookie) is None
    assert tokens.user_of_token(context, token) is None
    assert outcome(logins.log_in, context, "owner", password, "here") == "wrong_login"
    tries = [outcome(accounts.finish_reset, context, one, "another password") for one in (stale, code, code)]
    assert tries == ["bad_code", "ok", "bad_code"]
    assert logins.log_in(context, "owner", "another password", "here").id == owner.id


def test_only_an_organiser_administers(context, owner):
    for call, *arguments in [
        (accounts.invite,),
        (accounts.list_users,),
        (accounts.create_user, "other"),
        (accounts.start_reset, "owner"),
        (accounts.set_organiser, "owner", True),
        (site.set_open_signup, True),
        (site.set_allowed_hosts, []),
    ]:
        assert outcome(call, context, None, *arguments) == "login_needed"
        assert outcome(call, context, owner, *arguments) == "forbidden"


def test_a_session_ends_or_expires(context, owner):
    ended, kept = (logins.start_session(context, owner) for _ in range(2))
    logins.end_session(context, ended)
    assert logins.user_of_session(context, ended) is None
    assert logins.user_of_session(context, kept).name == "owner"
    backdate(context, WebSession.expires_at)
    assert logins.user_of_session(context, kept) is None


@pytest.mark.usefixtures("owner")
def test_failed_logins_are_limited_by_name_for_a_while(context, password):
    assert {outcome(logins.log_in, context, "owner", password, "here") for _ in range(11)} == {"ok"}
    tries = [outcome(logins.log_in, context, "OWNER", "wrong", f"address {n}") for n in range(11)]
    assert tries == ["wrong_login"] * 10 + ["too_many_logins"]
    assert outcome(logins.log_in, context, "owner", password, "here") == "too_many_logins"
    backdate(context, LoginAttempt.at)
    assert outcome(logins.log_in, context, "owner", password, "here") == "ok"


def test_failed_logins_are_limited_by_address_even_all_at_once(context, monkeypatch):
    monkeypatch.setattr(logins, "FAILURES_PER_ADDRESS", 3)
    with ThreadPoolExecutor(10) as pool:
        tries = list(pool.map(lambda n: outcome(logins.log_in, context, f"lab{n}", "x", "here"), range(10)))
    assert tries.count("too_many_logins") >= 7
    assert outcome(logins.log_in, context, "lab", "x", "elsewhere") == "wrong_login"


def test_a_password_is_hashed_at_full_cost(password, monkeypatch):
    monkeypatch.setattr(credentials, "_hasher", REAL_HASHER)
    stored = credentials.hash_password(password)
    assert stored.startswith("$argon2id$v=19$m=19456,t=2,p=1$")
    assert credentials.is_password(password, stored) and not credentials.is_password("wrong", stored)


def test_no_secret_is_stored(context, owner, password):
    outcome(logins.log_in, context, password, "typed in the wrong field", "here")
    secrets = [
        password,
        accounts.invite(context, OPERATOR),
        logins.start_session(context, owner),
        tokens.create_token(context, owner, "mine")[1],
    ]
    with context.engine.connect() as connection:
        stored = str([connection.execute(table.select()).all() for table in Base.metadata.sorted_tables])
    assert "$argon2id$" in stored
    assert [secret for secret in secrets if secret in stored] == []


def test_allowed_endpoints(context):
    assert outcome(site.allowed_endpoint, context, "https://models.example/v1") == "host_not_allowed"
    site.set_allowed_hosts(context, OPERATOR, ["Models.Example", "lab.example:8001", "tls.example:443"])
    cases = {
        "https://models.example/v1": "ok",
        "https://MODELS.example:443/v1": "ok",
        "http://lab.example:8001/v1": "ok",
        "https://tls.example/v1": "ok",
        "http://models.example/v1": "host_not_allowed",
        "https://models.example:8443/v1": "host_not_allowed",
        "https://models.example.other.example/v1": "host_not_allowed",
        "https://sub.models.example/v1": "host_not_allowed",
        "https://lab.example/v1": "host_not_allowed",
        "https://models.example@other.example/v1": "invalid",
        "https://models.example/v1?key=1": "invalid",
        "https://models.example:99999": "invalid",
        "ftp://models.example": "invalid",
        "models.example": "invalid",
    }
    assert {url: outcome(site.allowed_endpoint, context, url) for url in cases} == cases
    for host in ("*.example", "https://models.example", "a.example,b.example", ""):
        assert outcome(site.set_allowed_hosts, context, OPERATOR, [host]) == "invalid"
