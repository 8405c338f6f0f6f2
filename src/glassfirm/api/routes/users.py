"""Users and their tokens."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from glassfirm.api.access import ADMIN, Admin, Me
from glassfirm.api.leases import end_leases
from glassfirm.api.paging import Paged
from glassfirm.base.errors import Refused
from glassfirm.base.frozen import Input, Record
from glassfirm.journal.users import Users

router = APIRouter(tags=["users"])


class NewUser(Input):
    name: Annotated[str, Field(pattern=r"^\w[\w.@-]{0,63}$")]


class User(Record):
    name: str
    admin: bool = False


class UserWithToken(User):
    token: str
    """Shown this once."""


@router.get("/me")
async def whoami(me: Me) -> User:
    return User(name=me.name, admin=me.admin)


@router.get("/users")
async def list_users(me: Admin, page: Paged) -> list[User]:
    names = await Users(me.engine.journal.database).names()
    return page.of(User(name=name, admin=name == ADMIN) for name in (ADMIN, *names))


@router.post("/users", status_code=201)
async def add_user(body: NewUser, me: Admin) -> UserWithToken:
    if body.name.lower() == ADMIN:
        raise Refused(f"name: {ADMIN} is the holder of the server's own token.")
    return UserWithToken(
        name=body.name, token=await Users(me.engine.journal.database).add(body.name)
    )


@router.post("/users/{user}/token")
async def renew_token(user: str, me: Admin) -> UserWithToken:
    """The old one stops working, also on the streams that it has open."""
    if user == ADMIN:
        raise Refused("The admin's token is the server's own. Change GLASSFIRM_TOKEN, and restart.")
    token = await Users(me.engine.journal.database).renew(user)
    end_leases()
    return UserWithToken(name=user, token=token)


@router.delete("/users/{user}", status_code=204)
async def remove_user(user: str, me: Admin) -> None:
    """Their memberships go too, so that a later user of that name inherits nothing."""
    if user == ADMIN:
        raise Refused("The admin cannot be removed.")
    await renew_token(user, me)  # first, so that they create nothing more meanwhile
    for company in await me.companies():
        if [name for name, role in company.members.items() if role == "owner"] == [user]:
            await me.engine.companies.set_member(company.id, ADMIN, "owner", me.name)
        if user in company.members:
            await me.engine.companies.set_member(company.id, user, None, me.name)
    await Users(me.engine.journal.database).remove(user)
