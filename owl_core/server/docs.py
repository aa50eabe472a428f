"""The OpenAPI description as a page. FastAPI's own would load Swagger from an outside host."""

from html import escape
from typing import Any

from fastapi.responses import HTMLResponse

_Json = dict[str, Any]

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"
_HEAD = """<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>OWL service</title><style>
:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
body { max-width: 50rem; margin: 2rem auto; padding: 0 1rem }
h2 { border-top: 1px solid #8886; padding-top: 1rem; font-family: monospace }
h3 { font-size: 1rem; margin-bottom: 0 }
ul { margin: 0 }
i { opacity: .7; margin: 0 .4em }
</style><h1>OWL service</h1>"""


def page(api: _Json) -> HTMLResponse:
    parts = [_HEAD, f'<p>{escape(api["info"]["description"])}<p>For programs: <a href="openapi.json">openapi.json</a>']
    schemas = api["components"]["schemas"]
    for path, operations in api["paths"].items():
        for method, operation in operations.items():
            parts.append(f"<h2>{method.upper()} {escape(path)}</h2><p>{escape(operation['description'])}")
            if query := {parameter["name"]: parameter["schema"] for parameter in operation.get("parameters", [])}:
                parts.append(f"<h3>Query</h3>{_fields(query, schemas)}")
            for title, body in (("Body", operation.get("requestBody")), ("Answer", operation["responses"]["200"])):
                if body:
                    parts.append(f"<h3>{title}</h3>{_inside(body['content']['application/json']['schema'], schemas)}")
    return HTMLResponse("\n".join(parts), headers={"Content-Security-Policy": _POLICY})


def _fields(fields: _Json, schemas: _Json) -> str:
    items = (
        f"<li><code>{escape(name)}</code> <i>{_kind(field)}</i> {escape(field.get('description', ''))}"
        + _inside(field, schemas)
        for name, field in fields.items()
    )
    return f"<ul>{''.join(items)}</ul>"


def _inside(schema: _Json, schemas: _Json) -> str:
    """List the fields of an object, or of a list's objects."""
    reference = schema.get("items", schema).get("$ref")
    return _fields(schemas[reference.rpartition("/")[2]]["properties"], schemas) if reference else ""


def _kind(schema: _Json) -> str:
    if "anyOf" in schema:
        return " or ".join(map(_kind, schema["anyOf"]))
    return f"list of {_kind(schema['items'])}s" if "items" in schema else str(schema.get("type", "object"))
