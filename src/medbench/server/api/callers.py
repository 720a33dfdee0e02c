"""What a route is handed."""

from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from medbench.server.context import Context
from medbench.server.permissions import signed_in
from medbench.server.schema import User
from medbench.server.tokens import user_of_token


async def _context(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


Server = Annotated[Context, Depends(_context)]
_Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def _actor(context: Server, bearer: _Bearer) -> User | None:
    """A wrong token is refused even where none is needed, so that its sender finds out."""
    return signed_in(user_of_token(context, bearer.credentials)) if bearer else None


Actor = Annotated[User | None, Depends(_actor)]
