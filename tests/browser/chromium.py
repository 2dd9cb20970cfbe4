import shutil
from contextlib import contextmanager

from selenium import webdriver

MARKUP = '</script><img src="missing.png" onerror="document.title=1"><b>bold</b> '


@contextmanager
def browser_at(page, downloads):
    options = webdriver.ChromeOptions()
    for argument in (
        "--headless=new",
        "--no-sandbox",
        "--disable-background-networking",
        "--window-size=1280,900",
    ):
        options.add_argument(argument)
    options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as browser:
        browser.get(page.as_uri())
        yield browser


def find(browser, selector):
    return browser.find_elements("css selector", selector)
