"""Help pages that write arguments as manuals do: `[RUN]...`, without Python's types."""

from typing import Any

from typer.core import TyperCommand


class Command(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["[OPTIONS]", *map(_written, self._params(ctx, "argument"))]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        arguments = [(_written(param), param.help) for param in self._params(ctx, "argument")]
        options = [param.get_help_record(ctx) for param in self._params(ctx, "option")]
        for title, rows in ("Arguments", arguments), ("Options", list(filter(None, options))):
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows)

    def _params(self, ctx: Any, kind: str) -> list[Any]:
        return [param for param in self.get_params(ctx) if param.param_type_name == kind]


def _written(argument: Any) -> str:
    return str(argument.metavar or argument.name.upper())
