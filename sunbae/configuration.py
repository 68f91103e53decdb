"""A home's settings and environment, and the models and secret masker built from them."""

from agent.llm.chat import RoleModels
from agent.llm.providers import PROVIDER_KEYS, choose_models
from ingest.masking import SecretMasker
from ingest.sync.kinds import KINDS
from sunbae.home import Home
from sunbae.settings import ACCESS_TOKEN, CLIENT_SECRET


class Configuration:
    """The settings and environment as they were last read.

    Long-running code holds this object instead of `Settings`, so that it sees each `reload`.
    """

    def __init__(self, home: Home) -> None:
        self.home = home
        self._models: dict[str | None, RoleModels | None] = {}
        self.reload()

    def reload(self) -> None:
        """Read the settings and tokens again. If they are invalid, raise and keep the old ones."""
        self.settings, self.environ = self.home.settings(), self.home.environ()

    def models(self, name: str | None = None) -> RoleModels | None:
        """Return the chat models of `[llm]`, or the model named, or None if there is none.

        They are built on first use, and `reload` does not rebuild them.
        """
        if name not in self._models:
            self._models[name] = choose_models(self.settings.llm, self.environ, name)
        return self._models[name]

    def masker(self) -> SecretMasker:
        """Return a new masker, which also knows the values of this home's own tokens."""
        settings, llm = self.settings, self.settings.llm
        tables_with_keys = (
            llm,
            llm.plan,
            llm.step,
            llm.answer,
            llm.check,
            settings.embedding,
            settings.chroma,
        )
        variables = {
            ACCESS_TOKEN,
            CLIENT_SECRET,
            settings.alerts.webhook_env,
            *PROVIDER_KEYS,
            *(variable for kind in KINDS for variable in kind.token_variables),
            *(source.token_variable for source in settings.sources.values()),
            *(table.api_key_env for table in tables_with_keys),
        }
        secrets = [value.strip() for name, value in self.environ.items() if name in variables]
        return SecretMasker(settings.masking.patterns, secrets)
