"""Routes for tokens."""

from fastapi import APIRouter, Request

from medbench.server import logins, tokens
from medbench.server.api.bodies import Account, Login, NewToken, TokenView
from medbench.server.api.callers import Actor, Server
from medbench.server.permissions import signed_in

router = APIRouter()


@router.get("/me")
def me(actor: Actor) -> Account:
    return Account.model_validate(signed_in(actor))


@router.post("/tokens", status_code=201)
def create_token(context: Server, request: Request, login: Login) -> NewToken:
    user = logins.log_in(context, login.name, login.password, request.client.host if request.client else "")
    token, secret = tokens.create_token(context, user, login.label)
    return NewToken(id=token.id, token=secret)


@router.get("/tokens")
def list_tokens(context: Server, actor: Actor) -> list[TokenView]:
    return [TokenView.model_validate(one) for one in tokens.list_tokens(context, actor)]


@router.delete("/tokens/{token_id}", status_code=204)
def revoke_token(context: Server, actor: Actor, token_id: int) -> None:
    tokens.revoke_token(context, actor, token_id)
