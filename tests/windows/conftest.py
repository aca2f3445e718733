from cli.conftest import acme  # noqa: F401
