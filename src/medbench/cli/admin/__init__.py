"""medbench admin"""

import typer

from medbench.cli.admin.accounts import invite, organiser, reset, revoke, signup, token, tokens, users
from medbench.cli.admin.boards import board, boards, close, hide, submissions
from medbench.cli.admin.upkeep import backup, hosts, restore, worker
from medbench.cli.server_site import require_server

admin = typer.Typer(
    help="Run a site: its boards, accounts and backups.",
    callback=require_server,
    no_args_is_help=True,
    rich_markup_mode=None,
)
for group in (
    (board, boards, close, submissions, hide),
    (invite, signup, organiser, users, reset, token, tokens, revoke),
    (hosts, worker, backup, restore),
):
    for command in group:
        admin.command()(command)
