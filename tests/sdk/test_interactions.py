import opengrade


def test_interactions_are_sent_in_the_background_with_their_trace(server, client, project):
    slug = f"{project['slug']}-new"
    opengrade.init(slug, url=server.url)
    opengrade.log_interaction(" ", "Refused, and dropped alone.")
    opengrade.log_interaction("First?", "Yes.", external_id=7)
    opengrade.log_interaction("Again?", "Yes.", external_id=7)
    assert opengrade.flush(60)
    with opengrade.span("answer") as span:
        opengrade.log_interaction("When?", "At nine.", documents=(text for text in ["At nine."]))
        opengrade.log_feedback(False)
    assert opengrade.flush(60)
    traced, first = client.interactions.list(slug)["items"]
    assert (first["question"], first["external_id"]) == ("First?", "7")
    assert (traced["documents"], traced["source_trace_id"]) == (["At nine."], span.trace_id)
    assert [score["label"] for score in traced["trace_scores"]] == ["FAIL"]
