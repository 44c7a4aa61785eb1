"""The pages. They only read: what they change goes through the API."""

from fastapi import APIRouter

from lakatos.web.pages import campaigns, claims, runs, start

router = APIRouter(include_in_schema=False)
for _module in (start, runs, claims, campaigns):
    router.include_router(_module.router)
