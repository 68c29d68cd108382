"""All the settings that a harvest needs."""

from harvest.catalogue import HarvestSettings
from harvest.files.settings import FileSettings


class RunSettings(FileSettings, HarvestSettings):
    pass
