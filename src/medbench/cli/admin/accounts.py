"""medbench admin: accounts and tokens."""

from enum import StrEnum
from typing import Annotated

from typer import Argument, Option

from medbench.cli.output import tell
from medbench.cli.server_site import DATA, Data, Database, open_site
from medbench.reports.table import ReportTable, aligned

Name = Annotated[str, Argument(metavar="USER")]


class Signup(StrEnum):
    OPEN = "open"
    INVITATION = "invitation"


def invite(
    count: Annotated[int, Option(metavar="N", min=1, max=10_000)] = 1,
    data: Data = DATA,
    database: Database = None,
) -> None:
    """Print invitations. Each makes one account, within 14 days."""
    from medbench.server import accounts
    from medbench.server.permissions import OPERATOR

    with open_site(data, database) as context:
        tell("note", "put the site's address before each, and send one to each participant")
        for _ in range(count):
            print(f"/signup?invitation={accounts.invite(context, OPERATOR)}")


def signup(way: Signup, data: Data = DATA, database: Database = None) -> None:
    """Let anyone sign up, or only the invited, as at first."""
    from medbench.server.permissions import OPERATOR
    from medbench.server.site import set_open_signup

    with open_site(data, database, may_be_new=True) as context:
        set_open_signup(context, OPERATOR, way is Signup.OPEN)
    print("Anyone may sign up" if way is Signup.OPEN else "Signing up needs an invitation")


def organiser(
    name: Name,
    undo: Annotated[bool, Option("--undo", help="Make it a participant again.")] = False,
    data: Data = DATA,
    database: Database = None,
) -> None:
    """Make an account an organiser. For a new name, print a link that sets its password."""
    from medbench.server import accounts
    from medbench.server.permissions import OPERATOR

    with open_site(data, database, may_be_new=not undo) as context:
        if not undo and accounts.find_user(context, name) is None:
            made = accounts.create_user(context, OPERATOR, name)
            tell("note", f"there was no account named {made.name}, so a new one is made")
            _print_reset(accounts.start_reset(context, OPERATOR, name))
        user = accounts.set_organiser(context, OPERATOR, name, not undo)
    tell("note", f"{user.name} is {'a participant' if undo else 'an organiser'}")


def users(data: Data = DATA, database: Database = None) -> None:
    """List the accounts."""
    from medbench.server.accounts import list_users
    from medbench.server.permissions import OPERATOR

    table = ReportTable(["Account", "Role", "Since"], [])
    with open_site(data, database) as context:
        for one in list_users(context, OPERATOR):
            role = "organiser" if one.is_organiser else "participant"
            table.rows.append([one.name, role, f"{one.created_at:%Y-%m-%d}"])
    print(aligned(table))


def reset(name: Name, data: Data = DATA, database: Database = None) -> None:
    """End an account's password, logins and tokens, and print a link that sets a new password."""
    from medbench.server.accounts import start_reset
    from medbench.server.permissions import OPERATOR

    with open_site(data, database) as context:
        _print_reset(start_reset(context, OPERATOR, name))


def token(
    name: Name,
    label: Annotated[str, Option(metavar="TEXT")] = "from the organiser",
    data: Data = DATA,
    database: Database = None,
) -> None:
    """Print a new API token for an account."""
    from medbench.server.accounts import user_named
    from medbench.server.permissions import OPERATOR
    from medbench.server.tokens import create_token

    with open_site(data, database) as context:
        print(create_token(context, user_named(context, OPERATOR, name), label)[1])


def tokens(name: Name, data: Data = DATA, database: Database = None) -> None:
    """List an account's API tokens."""
    from medbench.server.accounts import user_named
    from medbench.server.permissions import OPERATOR
    from medbench.server.tokens import list_tokens

    table = ReportTable(["Id", "Label", "Since"], [])
    with open_site(data, database) as context:
        for one in list_tokens(context, user_named(context, OPERATOR, name)):
            table.rows.append([str(one.id), one.label, f"{one.created_at:%Y-%m-%d}"])
    print(aligned(table))


def revoke(
    token_id: Annotated[int, Argument(metavar="ID")], data: Data = DATA, database: Database = None
) -> None:
    """Revoke an API token."""
    from medbench.server.permissions import OPERATOR
    from medbench.server.tokens import revoke_token

    with open_site(data, database) as context:
        revoke_token(context, OPERATOR, token_id)
    print(f"Token {token_id} is revoked")


def _print_reset(code: str) -> None:
    tell("note", "put the site's address before this link; it works once, within 2 days")
    print(f"/reset?code={code}")
