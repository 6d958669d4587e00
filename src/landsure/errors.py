"""The errors that landsure raises."""


class LandsureError(Exception):
    """The base of all of landsure's own errors."""


class InputError(LandsureError, ValueError):
    """An image, points, a parameter or a file that cannot be used."""


class ModelError(InputError):
    """A model that is damaged, inconsistent, or newer than this release."""


class MissingExtraError(LandsureError, ImportError):
    """An optional package is not installed."""
