"""What a server does by its own clock, with the settings that an operator gives it."""

from contextlib import closing

import psycopg
import pytest

from tests.alerts.support import Watched
from tests.alerts.webhook import Webhook
from tests.offline import body
from tests.support import Server, wait_for


@pytest.fixture(scope="module")
def webhook():
    with Webhook() as running:
        yield running


@pytest.fixture(scope="module")
def operators_webhook():
    with Webhook() as running:
        yield running


@pytest.fixture(scope="module")
def configured(tmp_path_factory, webhook, operators_webhook):
    variables = {
        "OPENGRADE_ALLOWED_HOSTS": f"127.0.0.1:{webhook.server_port}",
        "ALERT_WEBHOOK_URL": f"{operators_webhook.url}/all",
        "ALERTS_INTERVAL_SECONDS": "1",
        "PUBLIC_BASE_URL": "https://grade.example",
        "RETENTION_DAYS": "30",
    }
    with Server(tmp_path_factory.mktemp("alerts"), "--no-ui", **variables) as running:
        yield running


@pytest.fixture
def watched(configured):
    project = Watched(configured)
    with closing(project.client):
        yield project


def test_an_alert_fires_is_retried_and_resolves_with_its_url_kept_secret(
    watched, webhook, configured
):
    webhook.refusals["/hush"] = 1
    watched.traffic(10, errors=5)
    rule = watched.rule(webhook_url=f"{webhook.url}/hush")
    [fired] = wait_for(lambda: webhook.bodies("/hush"))
    assert (fired["event"], fired["value"], fired["samples"]) == ("firing", 0.5, 10)
    assert (fired["rule"]["id"], fired["project"]["slug"]) == (rule["id"], watched.slug)
    assert fired["url"].startswith(f"https://grade.example/projects/{watched.slug}/production?")
    watched.traffic(40)
    wait_for(lambda: [each["delivery_status"] for each in watched.events()] == ["sent", "sent"])
    assert [each["event"] for each in webhook.bodies("/hush")] == ["firing", "resolved"]
    assert [each["attempts"] for each in watched.events()] == [2, 1]

    assert "was not delivered. The webhook answered with status 500." in configured.output
    with psycopg.connect(configured.database_url) as database:
        stored = database.execute("SELECT encode(sealed_webhook_url, 'escape') FROM alert_rules")
        seen = [stored.fetchall(), watched.get("/alert-rules"), watched.events(), configured.output]
    assert "hush" not in str(seen)


def test_slack_gets_only_text_in_which_names_do_nothing(watched, webhook):
    name = "<!channel> @here <https://a.example|b> & co"
    url = f"{webhook.url}/slack"
    rule = watched.rule(name=name, webhook_url=url, webhook_format="slack", enabled=False)
    event = body(watched.call("POST", f"/alert-rules/{rule['id']}/test"))
    assert (event["event"], event["delivery_status"]) == ("test", "sent")
    [message] = webhook.bodies("/slack")
    assert list(message) == ["text"]
    assert "&lt;!channel&gt; @\u200bhere &lt;https://a.example|b&gt; &amp; co" in message["text"]

    webhook.refusals["/slack"] = 1
    event = body(watched.call("POST", f"/alert-rules/{rule['id']}/test"))
    assert (event["delivery_status"], event["next_attempt_at"]) == ("failed", None)


def test_a_rule_with_no_webhook_uses_the_operators(watched, webhook, operators_webhook):
    rule = watched.rule(webhook_url=webhook.url, enabled=False)
    assert body(watched.change(rule, name="Kept"))["webhook_host"] == "127.0.0.1"
    assert body(watched.change(rule, webhook_url=None))["webhook_host"] is None
    assert (
        body(watched.call("POST", f"/alert-rules/{rule['id']}/test"))["delivery_status"] == "sent"
    )
    assert [each["rule"]["name"] for each in operators_webhook.bodies("/all")] == ["Kept"]


@pytest.mark.slow
def test_the_servers_retention_period_is_applied_unasked(watched):
    watched.traffic(1, minutes_ago=31 * 24 * 60)
    recent = watched.traffic(1, minutes_ago=29 * 24 * 60)
    assert watched.get("/retention")["effective_days"] == 30
    wait_for(lambda: watched.found() == recent, seconds=180)
