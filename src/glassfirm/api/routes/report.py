"""The report."""

from fastapi import APIRouter

router = APIRouter()
