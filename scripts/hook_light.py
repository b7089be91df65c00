"""An import-linter contract for the modules that a hook waits for.

Its own contracts count an import inside a function too, which is how these modules put off the slow ones.
"""

from pathlib import Path

from importlinter import Contract, ContractCheck, fields, output


class HookLight(Contract):
    modules = fields.ListField(subfield=fields.StringField())
    slow_modules = fields.ListField(subfield=fields.StringField())

    def check(self, graph, verbose):
        """The imports at the top of a light module that are slow, or of ours and not light."""
        light = {"dreamhooks", *self.modules}.union(*map(graph.find_descendants, self.modules))
        broken = [
            f"{module} line {found['line_number']} imports {imported}"
            for module in sorted(light)
            for imported in sorted(graph.find_modules_directly_imported_by(module) - light)
            if imported in self.slow_modules or imported.startswith("dreamhooks.")
            for found in graph.get_import_details(importer=module, imported=imported)
            if is_at_top(module, found["line_number"])
        ]
        return ContractCheck(kept=not broken, metadata={"broken": broken})

    def render_broken_contract(self, check):
        for line in check.metadata["broken"]:
            output.print_error(line)
        output.print(
            "Import it inside the function that needs it, or make it light and list it in pyproject.toml."
        )


def is_at_top(module, line):
    path = Path(module.replace(".", "/"))
    source = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    return not source.read_text("utf-8").split("\n")[line - 1].startswith(" ")
