import subprocess

from pydantic_ai import Tool

from wfengine import read_only


def kubectl(*args: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["kubectl", *args], capture_output=True, text=True, check=False)


@read_only
def recent_logs(service: str, lines: int = 200) -> str:
    """Return the latest log lines of a service."""
    return kubectl("logs", f"deployment/{service}", f"--tail={lines}").stdout


def restart_service(service: str) -> str:
    """Restart every pod of a service."""
    done = kubectl("rollout", "restart", f"deployment/{service}")
    return done.stdout or done.stderr


READ_TOOLS = (recent_logs,)
FIX_TOOLS = (*READ_TOOLS, Tool(restart_service, requires_approval=True))
