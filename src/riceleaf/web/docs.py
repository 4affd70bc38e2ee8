"""The API's documentation at `/docs`, with every file served from here."""

from fastapi import FastAPI, Request, Response
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.staticfiles import StaticFiles

from riceleaf.web.refusals import Refusal

# The page that FastAPI writes starts Swagger UI from an inline script.
_POLICY = "default-src 'self' 'unsafe-inline' data: blob:; frame-ancestors 'none'"


def add_docs(app: FastAPI, needs_token: bool) -> None:
    """Add Swagger UI. Call it after all the routes are added, as it reads them."""

    async def docs(request: Request) -> Response:
        # The addresses are relative, so that they hold under any path of a reverse proxy.
        page = get_swagger_ui_html(
            openapi_url="openapi.json",
            title="riceleaf API",
            swagger_js_url="swagger/swagger-ui-bundle.js",
            swagger_css_url="swagger/swagger-ui.css",
            swagger_favicon_url="icon.svg",
            swagger_ui_parameters={"validatorUrl": None},
        )
        page.headers["Content-Security-Policy"] = _POLICY
        return page

    app.add_route("/docs", docs, include_in_schema=False)
    app.mount("/swagger", StaticFiles(packages=[("fastapi_offline", "static")]))
    if needs_token:
        described = app.openapi()
        described["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        body = {"application/json": {"schema": Refusal.model_json_schema()}}
        for path, operations in described["paths"].items():
            for operation in operations.values() if path != "/v1/health" else ():
                operation["security"] = [{"token": []}]
                operation["responses"]["401"] = {"description": "No token.", "content": body}
        app.openapi = lambda: described  # type: ignore[method-assign]
