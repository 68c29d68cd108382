"""The platforms that have a review queue."""

from harvest.proposals.proposer import Proposer
from harvest.proposals.queues.ahg import AhgQueue
from harvest.proposals.queues.contract import Queue
from harvest.proposals.queues.workspace import WorkspaceQueue, is_workspace

QUEUE_KINDS = ("atom-ahg", "openric")


def open_queue(proposer: Proposer) -> Queue | None:
    kind = proposer.client.catalogue.kind
    if kind == "atom-ahg":
        return AhgQueue(proposer)
    if kind == "openric" and is_workspace(proposer.client):
        return WorkspaceQueue(proposer)
    return None
