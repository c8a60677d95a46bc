"""A class on one Linux server, where each learner has an account. See docs/install.md."""

import sys

c = get_config()  # noqa: F821  (JupyterHub provides it)

# Passwords cross this address, so learners reach it through HTTPS or an SSH tunnel.
c.JupyterHub.bind_url = "http://127.0.0.1:8000"

# Only members of this group can sign in, with the passwords of their accounts.
c.JupyterHub.authenticator_class = "pam"
c.PAMAuthenticator.allowed_groups = {"vae-learners"}

# Runs as the learner, with $0 for this Python: add any lessons that they lack, then start their
# server. Its sockets go in a private folder whose path is short enough for a socket's name.
START = """
"$0" -m vaelib notebooks "$HOME/vae-course"
JUPYTER_RUNTIME_DIR=$(mktemp -d) exec "$0" -m jupyterhub.singleuser "$@"
"""
c.Spawner.cmd = ["/bin/sh", "-c", START, sys.executable]
c.Spawner.default_url = "/lab/tree/vae-course/00_welcome.ipynb"
# A kernel's sockets are then private files, and not ports that any account can listen to.
c.Spawner.args = ["--KernelManager.transport=ipc"]
# Left alone, every kernel would start a thread for each of the server's cores.
c.Spawner.environment = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
# A whole room signs in at once.
c.Spawner.http_timeout = 180
