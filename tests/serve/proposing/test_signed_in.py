from tests.serve.auth.clients import OAuthClient, assistant_at
from tests.serve.auth.keyed import key_site
from tests.serve.proposing.calls import rescope
from tests.upstreams.review_queues import BEN_KEY


def test_after_oauth_a_proposal_is_queued_under_the_key_that_signed_in(sheaf, town):
    site = key_site(sheaf)
    token = OAuthClient(site).sign_in(BEN_KEY)["access_token"]
    assert rescope(assistant_at(sheaf, site, token), town.id)["status"] == "queued"
    assert [queued.owner for queued in town.server.queue] == [BEN_KEY]
    assert not [request for request in town.server.requests if token in str(request.headers)]
