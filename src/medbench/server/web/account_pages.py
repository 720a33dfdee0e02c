"""Signing up, logging in and out, passwords and API tokens."""

from fastapi import APIRouter, Response

from medbench.server import accounts, logins, tokens
from medbench.server.refusals import Refusal
from medbench.server.site import site_of
from medbench.server.web.rendering import page
from medbench.server.web.visits import Anyone, Member, Posted, Visit, local_path, redirect

router = APIRouter()


@router.get("/signup")
def signup_form(visit: Anyone, invitation: str = "") -> Response:
    return _signup_page(visit, "", invitation)


@router.post("/signup")
def sign_up(visit: Anyone, form: Posted) -> Response:
    try:
        user = accounts.sign_up(visit.context, form["name"], form["password"], form["invitation"])
    except Refusal as refusal:
        return _signup_page(visit, form["name"], form["invitation"], refusal)
    return visit.switch_to(user, "/")


@router.get("/login")
def login_form(visit: Anyone, next: str = "/") -> Response:
    return page(visit, "login.html", name="", next=local_path(next))


@router.post("/login")
def log_in(visit: Anyone, form: Posted) -> Response:
    try:
        user = logins.log_in(visit.context, form["name"], form["password"], visit.address)
    except Refusal as refusal:
        return page(visit, "login.html", refusal=refusal, name=form["name"], next=local_path(form["next"]))
    return visit.switch_to(user, form["next"])


@router.post("/logout")
def log_out(visit: Anyone, _: Posted) -> Response:
    return visit.switch_to(None, "/")


@router.get("/reset")
def reset_form(visit: Anyone, code: str = "") -> Response:
    """The code is spent only by the form, since mail and chat programs open links on their own."""
    return page(visit, "reset.html", code=code)


@router.post("/reset")
def reset(visit: Anyone, form: Posted) -> Response:
    try:
        user = accounts.finish_reset(visit.context, form["code"], form["password"])
    except Refusal as refusal:
        return page(visit, "reset.html", refusal=refusal, code=form["code"])
    return visit.switch_to(user, "/")


@router.get("/account")
def account(visit: Member, changed: str = "") -> Response:
    return _account_page(visit, has_changed=bool(changed))


@router.post("/account/password")
def change_password(visit: Member, form: Posted) -> Response:
    try:
        logins.change_password(visit.context, visit.user, form["current"], form["password"], visit.address)
    except Refusal as refusal:
        return _account_page(visit, refusal)
    return visit.switch_to(visit.user, "/account?changed=1")


@router.post("/account/tokens")
def create_token(visit: Member, form: Posted) -> Response:
    try:
        _, secret = tokens.create_token(visit.context, visit.user, form["label"])
    except Refusal as refusal:
        return _account_page(visit, refusal)
    return _account_page(visit, secret=secret)


@router.post("/account/tokens/{token_id}/revoke")
def revoke_token(visit: Member, token_id: int, _: Posted) -> Response:
    tokens.revoke_token(visit.context, visit.user, token_id)
    return redirect("/account")


def _signup_page(visit: Visit, name: str, invitation: str, refusal: Refusal | None = None) -> Response:
    is_open = site_of(visit.context).open_signup
    return page(visit, "signup.html", refusal=refusal, name=name, invitation=invitation, is_open=is_open)


def _account_page(
    visit: Visit, refusal: Refusal | None = None, secret: str = "", has_changed: bool = False
) -> Response:
    return page(
        visit,
        "account.html",
        refusal=refusal,
        here="/account",
        tokens=tokens.list_tokens(visit.context, visit.user),
        secret=secret,
        has_changed=has_changed,
    )
