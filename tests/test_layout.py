"""Rules for the source that `lint-imports` does not hold."""

import ast
import graphlib
from pathlib import Path

import grimp

import riceleaf


def test_no_files_import_each_other():
    graph = grimp.build_graph("riceleaf", cache_dir=None)
    # The package names every command for type checkers, and imports each only on first use.
    modules = graph.modules - {"riceleaf"}
    imports = {name: graph.find_modules_directly_imported_by(name) for name in modules}
    assert modules <= set(graphlib.TopologicalSorter(imports).static_order())


def test_a_folders_init_only_exports():
    for file in Path(riceleaf.__file__).parent.glob("*/**/__init__.py"):
        kinds = {type(node) for node in ast.parse(file.read_bytes()).body}
        assert kinds <= {ast.Expr, ast.ImportFrom, ast.Assign}, file
