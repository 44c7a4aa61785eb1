"""Which tests are in the quick tier. It is to take under two minutes on two cores, and to need no other program."""

from pathlib import Path

_FILES = """claims/test_rulings doctor/test_doctor editor/test_workflow_files export/test_export_texts flow/test_flow
models/test_provider_errors models/test_stored_calls models/test_tags models/test_wire papers/test_encodings
papers/test_input papers/test_lists papers/test_literature papers/test_references papers/test_titles promises/test_docs
promises/test_surface runner/test_keywords runner/test_public_interface runs/test_sections settings/test_settings
store/test_store strategies/test_waves studies/test_statistics tex/test_bibtex tex/test_inputs tex/test_macros
trust/test_kernel web/test_views"""
QUICK = {(Path(__file__).parent / f"{name}.py").resolve(strict=True) for name in _FILES.split()}
_SLOW_FIXTURES = {"spawn", "postgres", "program", "site", "no_bubblewrap", "either_sandbox"}


def is_quick(item):
    uses_postgres = "postgresql" in item.name
    is_slow = uses_postgres or item.get_closest_marker("slow") or _SLOW_FIXTURES.intersection(item.fixturenames)
    return item.path.resolve() in QUICK and not is_slow
