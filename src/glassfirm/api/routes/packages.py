"""Routes for packages."""

from fastapi import APIRouter

router = APIRouter(tags=["packages"])
