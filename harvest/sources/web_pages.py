"""What any platform's page for people may turn out to be instead: cut short, or a challenge."""

from harvest.errors import BlockedError
from harvest.reply import Reply
from harvest.sources.oai.endpoint import CHALLENGE_SIGNS


def is_cut(reply: Reply) -> bool:
    """A page that fails halfway has already answered 200. It opens a document and never ends it."""
    markup = reply.body.lower()
    return b"<html" in markup and b"</html>" not in markup and b"</body>" not in markup


def refuse_challenge(reply: Reply) -> None:
    """Only for a page that the platform did not make, since a record can speak of captchas."""
    start = reply.body[:65536].lower()
    if "cf-mitigated" in reply.headers or any(sign in start for sign in CHALLENGE_SIGNS):
        raise BlockedError(
            f"{reply.url.netloc.decode()} answered with a bot challenge, which Sheaf does not "
            "solve. Ask its operator to exempt this machine's address."
        )
