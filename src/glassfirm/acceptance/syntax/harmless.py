"""Where a change is usually harmless, so that no sound check could be expected to catch it."""

import re

from glassfirm.acceptance.syntax.grammars import COMMENTS, parts
from glassfirm.acceptance.syntax.places import CALLS, FUNCTIONS, STRINGS, Place
from glassfirm.acceptance.syntax.recognise import is_main_guard

_NOT_BEHAVIOUR = COMMENTS | {
    *("import_statement", "import_from_statement", "import_declaration", "use_declaration"),
    *("type", "type_annotation", "type_arguments", "type_parameters", "literal_type"),
    *("type_alias_statement", "type_alias_declaration", "type_declaration", "array_type"),
    *("interface_declaration", "ambient_declaration", "enum_assignment", "enum_variant"),
    *("decorator", "annotation", "attribute_item", "inner_attribute_item", "macro_definition"),
    *("assert_statement", "raise_statement", "throw_statement", "defer_statement"),
    *("format_specifier", "ERROR"),
}
_LOGGING = re.compile(
    rb"(?i)(^|[._])(s?log|logger|logging|logrus|zap|tracing|warnings|traceback)(\(\))?(\.|::)"
    rb"(?!append|push|add|pop|clear)|getLogger|printStackTrace|stderr|System\.err"
    rb"|^console\.(?!log)|^(log|debug|trace|warn|info|error|dbg|eprint|eprintln)!|^(debug|warn)$"
)
_FAILING = re.compile(
    rb"(Error|Exception|Warning|Errorf|^Err|^errors\.\w+|^(sys\.|os\.|System\.|.*process(\.|::))"
    rb"[eE]xit|^(panic|unreachable|todo|unimplemented|bail|anyhow)!?|parser\.error)$"
    rb"|^(debug_)?assert"
)
_NO_EFFECT_ON_RESULTS = re.compile(
    rb"(?i)(^|[.:])(sleep|with_capacity|reserve|ensureCapacity|grow|flush|close|r?(un)?lock"
    rb"|require|import|TypeVar|NewType|ArgumentParser|super\(\)\.__init__)$"
    rb"|^(define(Props|Emits|Expose|Options|Slots|Model)|withDefaults)\b"
)
_FIRST_IS_WORDING = re.compile(rb"\.(expect|context|with_context|map_err|ok_or|ok_or_else)$")
_SETTING = re.compile(
    rb"(?i)^__\w+__$|(^|[\W_])(help|usage|description|epilog|metavar|flush|exist_ok|encoding"
    rb"|serialVersionUID|debug|verbose)\W*$|(timeout|delay|capacity|(buffer|chunk|cache)_?size)"
    rb"(_?(ms|s|secs|seconds))?\W*$"
)
_NAMING = {
    **dict.fromkeys(["assignment", "assignment_expression", "short_var_declaration"], "left"),
    **dict.fromkeys(["keyword_argument", "default_parameter", "typed_default_parameter"], "name"),
    **dict.fromkeys(["variable_declarator", "const_item", "const_spec", "var_spec"], "name"),
    "let_declaration": "pattern",
    "pair": "key",
}
_MESSAGE_NAME = re.compile(rb"(?i)(msg|message|err|errors?|detail|reason|warning|hint)\W*$")
_MESSAGE = re.compile(
    rb"(?i)\b(error|usage|warning|invalid|failed|cannot|could not|must|not found|unknown)\b[: ]"
    rb"|\w (error|failed|required|not found)\b"
)


def is_harmless(place: Place) -> bool:
    """Whether to seed nothing in a node, nor in anything inside it."""
    kind = place.type
    if kind in _NOT_BEHAVIOUR:
        return True
    if kind in CALLS:
        return is_harmless_call(place)
    if kind in FUNCTIONS:
        return place.part("name") in (b"__repr__", b"__hash__", b"hashCode")
    if kind in _NAMING:
        value = place.node.children[-1]
        is_setting = _SETTING.search(place.part(_NAMING[kind])) and value.type not in FUNCTIONS
        return bool(is_setting) or place.part("type").endswith(b"TypeAlias")
    if kind in ("if_statement", "if_expression"):
        return _is_harmless_branch(place)
    if kind == "subscript":
        return place.part("value").endswith((b"Literal", b"Annotated"))
    if kind == "expression_statement":
        return place.node.children[0].type in STRINGS | {"concatenated_string"}
    if place.field == "arguments" and place.parent:
        return bool(_FIRST_IS_WORDING.search(place.parent.callee()))
    return _is_tuning(place)


def is_harmless_call(call: Place) -> bool:
    callee = call.callee()
    return _logs(call) or bool(_FAILING.search(callee) or _NO_EFFECT_ON_RESULTS.search(callee))


def is_message(string: Place) -> bool:
    """Whether a string is probably the wording of an error."""
    if _MESSAGE.search(string.head(string.node)):
        return True
    for place in string.outward(6):
        if place.type in ("except_clause", "catch_clause"):
            return True
        if place.type in _NAMING and _MESSAGE_NAME.search(place.part(_NAMING[place.type])):
            return True
    return False


def _logs(call: Place) -> bool:
    callee = call.callee()
    if callee == b"console.log":
        # It is a command's output, unless it is in a page or beside a returned value.
        return call.script.in_page or bool(re.search(rb"return [^;}]", call.head(call.function)))
    if callee.startswith((b"print", b"fmt.Fprint")):
        return bool(re.search(rb"(?i)[.=]stderr\b", call.head(call.node)))
    return bool(_LOGGING.search(callee))


def _is_harmless_branch(branch: Place) -> bool:
    """Whether an `if` starts the program, serves the type checker or only logs."""
    if is_main_guard(branch.script, branch.node) or b"TYPE_CHECKING" in branch.part("condition"):
        return True
    if branch.node.child_by_field_name("alternative"):
        return False
    body = parts(branch.node.child_by_field_name("consequence"))
    if body and body[0].type == "statement_list":
        body = parts(body[0])
    calls = [node.children[0] if node.type == "expression_statement" else node for node in body]
    places = [Place(branch.script, node, branch, None, branch.function) for node in calls]
    return bool(places) and all(
        _logs(place) and not re.search(rb"Fatal|Panic", place.callee()) for place in places
    )


def _is_tuning(argument: Place) -> bool:
    """Whether an argument is a capacity, a delay or a size in bits."""
    arguments = argument.parent
    if not arguments or arguments.field != "arguments" or not arguments.parent:
        return False
    callee = arguments.parent.callee()
    if callee.startswith((b"new ArrayList", b"new HashMap", b"new HashSet")):
        return argument.type.endswith("integer_literal")
    if callee in (b"make", b"strconv.ParseFloat", b"setTimeout", b"setInterval"):
        given = parts(arguments.node)
        sets_length = callee == b"make" and given[0].type == "slice_type"
        return argument.node in given[2 if sets_length else 1 :]
    return False
