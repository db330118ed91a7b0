"""Searches take turns. More threads than this only fight for the interpreter and for memory, and
would leave none for the readiness check."""

import asyncio
from collections.abc import AsyncIterator

from fastapi import Depends, FastAPI, Request

SEARCHES_AT_ONCE = 6


def add_turns(app: FastAPI) -> None:
    app.state.turns = asyncio.Semaphore(SEARCHES_AT_ONCE)


async def _turn(request: Request) -> AsyncIterator[None]:
    async with request.app.state.turns:
        yield


# It ends before the answer is sent, so a client that reads slowly holds up nobody.
IN_TURN = Depends(_turn, scope="function")
