"""The blind tasting, through the API and in Chromium."""

import io
import re

import httpx
from browsing import DESK, PATIENCE_MS, PHONE, check, seen
from matplotlib.image import imsave
from playwright.sync_api import expect

import argbest as ab
from argbest.web import tasting
from argbest.web.handle import Handle

NAMES = ["Secret house blend", "Secret rival"]


def create(folder, name, **options):
    problem = ab.Problem(NAMES, pairwise=True, eps=0.2, **options)
    return ab.Study.create(folder / f"{name}.db", problem, seed=0)


def test_two_people_taste_blind_until_there_is_a_verdict(server, visit):
    study, host = create(server.folder, "coffee"), visit("studies/coffee")
    host.get_by_role("link", name="Blind tasting").click()
    imsave(picture := io.BytesIO(), [[0, 1] * 80] * 90, format="png")
    file = {"name": "Secret.png", "mimeType": "image/png", "buffer": picture.getvalue()}
    host.locator("textarea").first.fill("<b>Smooth</b>\nand sweet")
    host.locator("[type=file]").last.set_input_files(file)
    host.get_by_role("button", name="Save").click()
    seen(host.locator("#said"), "Saved")
    check(host, "tasting-host")
    link = host.locator("#invitation").inner_text()
    browser = host.context.browser
    voters = [browser.new_page(viewport=size) for size in (DESK, PHONE)]  # They have only the link.
    faults = []
    for page, name in zip(voters, ("desk", "phone"), strict=True):
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda r: r.url.startswith(server.root) or faults.append(r.url))
        page.goto(link)
        seen(page.get_by_text("<b>Smooth</b>"))
        seen(page.locator(".samples img"))
        seen(page.get_by_role("button", name="A tie"))
        assert "Secret" not in page.content()
        check(page, f"tasting-{name}")
    assert study.status().pending == 2
    for turn in range(40):
        page = voters[turn % 2]
        if "over" in (before := page.locator("#said").inner_text()):
            break
        side = "Left" if "Smooth" in page.locator("#left").inner_text() else "Right"
        page.keyboard.press(f"Arrow{side}") if turn == 0 else page.click(f"text={side} is better")
        expect(page.locator("#said")).not_to_have_text(before)
    seen(page.locator("#said"), "The tasting is over")
    assert (study.status().state, study.status().best) == ("certified", NAMES[0])
    assert len({line["voter"] for line in study.trials() if line["outcome"] == "told"}) == 2
    assert not faults
    for page in voters:
        page.close()


def test_the_voters_link_allows_only_voting_and_only_in_its_own_study(server):
    create(server.folder, "red wine"), create(server.folder, "beer")
    page = server.client.get("/studies/red wine/tasting").text
    key = re.search(r'/studies/red%20wine/vote\?key=(\w+)"', page)[1]
    assert server.token not in page
    with httpx.Client(base_url=server.root, params={"key": key}, trust_env=False) as voter:
        ballot = {"voter": "ann"}
        opened = voter.get("/studies/red wine/vote")
        asked = voter.post("/api/studies/red wine/ballot", json=ballot)
        assert (opened.status_code, asked.json()["open"], len(voter.cookies)) == (200, True, 0)
        assert "Secret" not in opened.text + asked.text
        refused = [
            *map(voter.get, ("/", "/studies/red wine/tasting", "/api/studies/red wine")),
            voter.get("/studies/beer/vote"),
            voter.get("/", params={"token": key}),
            voter.post("/api/studies/beer/ballot", json=ballot),
            voter.post("/api/studies/red wine/samples", json={"samples": []}),
            voter.post("/api/studies/red wine/ballot", json=ballot, params={"key": ""}),
        ]
    assert {each.status_code for each in refused} == {401}
    assert not any("Secret" in each.text for each in refused)


def test_a_pair_left_too_long_goes_to_the_next_voter_and_counts_once(tmp_path, monkeypatch):
    study, handle = create(tmp_path, "tea"), Handle("tea", str(tmp_path / "tea.db"), {})

    def ballot(voter, **vote):
        return tasting.ballot(handle, tasting.Ballot(voter=voter, **vote))

    first = ballot("ann")
    assert ballot("ann") == first
    assert first["pair"]["left"]["code"] != first["pair"]["right"]["code"]
    monkeypatch.setattr(tasting, "PATIENCE_SECONDS", -1)
    assert ballot("bob")["pair"] == first["pair"]
    monkeypatch.undo()
    assert "not counted" in ballot("ann", id=1, vote="left")["note"]
    assert ballot("bob", id=1, vote="right") == ballot("bob", id=1, vote="right")
    assert [line["reward"] for line in study.trials()] == [0, None, None]


def test_each_prompt_has_its_own_texts_and_only_pictures_are_taken_as_pictures(server):
    create(server.folder, "tea", blocks=["Why?", "How?"])
    given = [{"arm": a, "block": b, "text": b * 2} for a in NAMES for b in ("Why?", "How?")]
    versions = [server.post("studies/tea/samples", samples=given) for _ in range(2)]
    assert versions[0] == versions[1]
    pair = server.post("studies/tea/ballot", voter="ann")["pair"]
    assert pair["left"] == {"code": None, "text": pair["block"] * 2, "picture": False}
    drawing = {"arm": NAMES[0], "picture": "PHN2Zz4="}
    refused = server.post("studies/tea/samples", 422, samples=[drawing])
    assert "PNG or JPEG" in refused["error"]["message"]


def test_the_api_asks_for_pairs_and_takes_their_winners(server):
    create(server.folder, "jam")
    trials = server.post("studies/jam/ask", count=3)["trials"]
    assert sorted(trials[0]["arm"]) == NAMES
    server.post(
        "studies/jam/tell", results=[{"id": 1, "reward": NAMES[0]}, {"id": 2, "reward": 0.5}]
    )
    assert server.get("studies/jam")["win_rates"][0] == [None, 0.75]
    for page in ("", "/standing", "/results", "/changes", "/log"):
        assert server.client.get(f"/studies/jam{page}").status_code == 200
