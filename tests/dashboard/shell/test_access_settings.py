"""What secrets.toml means, and that a mistake in it never lets more people in."""

import pytest

from dashboard.shell.access.people import Person, Role
from dashboard.shell.access.settings import read_login
from tests.support.commands import refused
from tests.support.login import Deployment

DEPLOYMENT = Deployment("https://ranvier.localhost", provider=0)


def test_beyond_loopback_the_server_needs_a_login_and_a_list_of_people():
    assert "auth.client_id" in refused("serve", "--host", "0.0.0.0")
    DEPLOYMENT.set_access("")
    assert "access.allowed" in refused("serve", "--host", "0.0.0.0")


def test_the_allowed_manage_every_site_unless_they_are_given_less():
    DEPLOYMENT.set_access("""
        allowed = [" Lind@example.org", "berg@example.org"]
        [access.people]
        "Berg@example.org" = { role = "reviewer", sites = ["Malmö", "Umeå"] }
        "okafor@example.org" = { role = "viewer" }""")
    login = read_login()
    assert list(login.access.by_email.values()) == [
        Person(Role.MANAGER, "lind@example.org"),
        Person(Role.REVIEWER, "berg@example.org", ("Malmö", "Umeå")),
        Person(Role.VIEWER, "okafor@example.org"),
    ]
    assert all(Person.from_json(each.to_json()) == each for each in login.access.by_email.values())
    assert login.access.login_hours == 10


@pytest.mark.parametrize(
    ("access", "cause"),
    [
        ('people."a@b" = { role = "viewer", site = ["Umeå"] }', "no setting 'site'"),
        ('people."a@b" = { role = "viewer", sites = "Umeå" }', "sites must be a list"),
        (
            'people."a@b" = { role = "viewer", sites = [12] }',
            'Item 1 of access.people."a@b".sites must be a quoted text',
        ),
        ('people."a@b" = { role = "viewer", sites = [] }', "sites is empty"),
        ('people."a@b" = { role = "manager", sites = ["Umeå"] }', "cannot be limited"),
        ('people."a@b" = { role = "admin" }', "viewer, reviewer, manager"),
        ('people."a@b" = { sites = ["Umeå"] }', "needs a role"),
        ('people."a@b" = "viewer"', "must be a table"),
        ('allowed = "a@b"', "must be a list"),
        ('allowed = ["a@b"]\npeple."a@b" = { role = "viewer" }', "no setting 'peple'"),
        ('allowed = ["a@b"]\n[people]\n"a@b" = { role = "viewer" }', "no setting 'people'"),
        ('allowed = ["a@b"]\nlogin_hours = "8"', "login_hours"),
        ('allowed = ["a@b"]\nlogin_hours = 0', "login_hours"),
        ("allowed = [a@b]", "TOML"),
    ],
)
def test_a_mistake_is_refused_by_name(access, cause):
    DEPLOYMENT.set_access(access)
    assert cause in refused("serve")
