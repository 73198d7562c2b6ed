"""What kinds of tool there are, and which the well-known agents' tools are."""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Literal, get_args

from .._base.caching import short_cache
from .._base.errors import InvalidInput

ToolRole = Literal[
    "reads",
    "edits",
    "acts",
    "checks",
    "shell",
    "asks",
    "delegates",
    "todos",
    "plans",
    "instructs",
    "exempt",
]

# Those of Claude Code, Codex, opencode and the common file servers, in lower case and without
# separators. A name that merely sounds like a read is not here: `get_ticket` may issue one.
_KNOWN: dict[ToolRole, str] = {
    "reads": """read readfile readtextfile readmanyfiles readmultiplefiles notebookread viewfile
        viewimage grep grepfiles glob ls list listdir listdirectory listfiles searchfiles
        searchfilecontent codesearch lsp webfetch websearch todoread tasklist taskget""",
    "edits": """edit editfile multiedit notebookedit write writefile createfile applypatch patch
        strreplace strreplaceeditor strreplacebasededittool""",
    "shell": """bash shell shellcommand localshell execcommand runshellcommand runcommand
        executebash executecommand terminal""",
    "checks": "runtests runtest runlint runlinter lint typecheck pytest",
    "asks": "askuserquestion question requestuserinput askuser askhuman askfollowupquestion",
    "delegates": "task agent subagent delegate spawnagent waitagent taskoutput",
    "todos": "todowrite writetodos updatetodolist updateplan taskcreate taskupdate",
    "plans": "exitplanmode",
    "instructs": "skill loadskill activateskill slashcommand",
}
_BY_NAME = {name: role for role, names in _KNOWN.items() for name in names.split()}


def checked_roles(roles: object) -> dict[str, ToolRole]:
    if not isinstance(roles, Mapping) or not all(isinstance(name, str) for name in roles):
        raise InvalidInput("Recipe.tool_roles must be a dict from tools' names to their roles")
    for name, role in roles.items():
        if role not in get_args(ToolRole):
            raise InvalidInput(
                f"Recipe.tool_roles[{name!r}] is {role!r:.60}; "
                f"the roles are {', '.join(get_args(ToolRole))}"
            )
    return dict(roles)


def combined(given: Mapping[str, ToolRole], hinted: Mapping[str, ToolRole]) -> dict[str, ToolRole]:
    """What the application gave, even by a pattern, overrules what a tool says of itself."""
    free = (name for name in hinted if not any(fnmatchcase(name, key) for key in given))
    return {**given, **{name: hinted[name] for name in free if name not in given}}


def role_of(name: str, given: Mapping[str, ToolRole]) -> ToolRole:
    """`given` comes first, by name and then by pattern. A tool that nobody knows acts."""
    if name in given:
        return given[name]
    return next((role for key, role in given.items() if fnmatchcase(name, key)), _known(name))


@short_cache(1024, longest=256)
def _known(name: str) -> ToolRole:
    bare = re.sub(r"[-_ ]", "", name.rpartition("__")[2].lower())
    # Behind a server's prefix, `list` or `edit` could be about anything, but `read_file` is not.
    clear = "__" not in name or "file" in bare or "directory" in bare
    return _BY_NAME.get(bare, "acts") if clear else "acts"
