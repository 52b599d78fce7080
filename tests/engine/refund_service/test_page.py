import os
import shutil

import pytest

MARKUP = "<img src=x onerror=\"document.title='hacked'\"><b>Ada</b>"


@pytest.fixture
def page():
    if (program := shutil.which("chromium") or shutil.which("chromium-browser")) is None:
        give_up = pytest.fail if os.environ.get("WFLINT_REQUIRE_BROWSER") else pytest.skip
        give_up("`chromium` is not on PATH")
    from playwright.sync_api import sync_playwright

    # The browser can look up no name, and so reaches nothing but the service.
    offline = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=offline)
        yield browser.new_page()
        browser.close()


@pytest.mark.parametrize("service", ["local"], indirect=True)
def test_a_person_asks_edits_approves_denies_and_watches(page, service):
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(f"http://127.0.0.1:{service.start().port}/")
    page.get_by_label("Customer").fill(MARKUP)
    page.get_by_label("Amount", exact=True).fill("19.99")
    page.get_by_label("Reason").fill(MARKUP)
    page.get_by_role("button", name="Send").dblclick()

    first = page.locator("#inbox li", has_text=f"Refund 19.99 to {MARKUP}?")
    first.get_by_label("Amount to pay").fill("4.35")
    service.ask("other", customer="Grace")
    second = page.locator("#inbox li", has_text="Grace")
    second.wait_for()  # The inbox has been redrawn since the edit.
    first.get_by_role("button", name="Approve").dblclick()
    for line in ("answered review by anonymous", "paying", "completed"):
        page.locator("#progress li", has_text=line).wait_for()
    page.locator("#latest li", has_text=f"{MARKUP}: paid 4.35").wait_for()

    second.get_by_role("button", name="Deny").click()
    page.locator("#latest li", has_text="Grace: denied").wait_for()
    assert [page.locator(each).count() for each in ("#latest li", "img, b")] == [2, 0]
    assert (page.title(), errors) == ("Refunds", [])
    assert [cents for _, cents, _ in service.payments()] == [435]
