"""The files in docs/deploy/, each before its own validator and, where it can be, at work."""

import json
import os
import re
import shlex
import shutil
import socket
import ssl
import subprocess
import time
import tomllib
from pathlib import Path

import httpx
import pytest
import trustme

from serve.settings import load_settings
from tests.serve.web.serving import start_site
from tests.sheaf import COMMAND, Sheaf

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "docs" / "deploy"


@pytest.fixture
def store():
    return "sqlite"


def needs(program):
    return shutil.which(program) or pytest.skip(f"needs {program}")


def run(*command, **options):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)


@pytest.fixture
def host(tmp_path):
    """The units, installed for a machine whose /opt, /var/lib and /etc lie in a folder."""
    needs("systemd-analyze")
    program = tmp_path / "opt/sheaf/bin/sheaf"
    program.parent.mkdir(parents=True)
    program.write_text(f'#!/bin/sh\nexec {shlex.join(COMMAND)} "$@"\n')
    program.chmod(0o755)
    for unit in DEPLOY.glob("sheaf*@.*"):
        moved = re.sub(r"/(opt|var/lib|etc)/sheaf", rf"{tmp_path}\g<0>", unit.read_text())
        (tmp_path / unit.name).write_text(moved)
    return tmp_path


def values_of(unit, key, instance):
    lines = re.findall(rf"^{key}=(.*)", unit.read_text(), re.M)
    meaning = {"%i": instance, "%%": "%", "$$": "$"}
    return [re.sub(r"%i|%%|\$\$", lambda found: meaning[found[0]], line) for line in lines]


def environment_of(unit, instance):
    (path,) = values_of(unit, "EnvironmentFile", instance)
    pairs = values_of(unit, "Environment", instance)
    pairs += shlex.split(Path(path).read_text(), comments=True)
    return dict(pair.split("=", 1) for pair in pairs)


def enrol(host, instance, port=8001, public_url="https://town.example.org"):
    text = (DEPLOY / "town.env").read_text().replace("8001", str(port))
    (host / "etc/sheaf").mkdir(parents=True, exist_ok=True)
    (host / f"etc/sheaf/{instance}.env").write_text(
        text.replace("https://town.example.org", public_url)
    )


@pytest.mark.parametrize("name", sorted(unit.name for unit in DEPLOY.glob("sheaf*@.*")))
def test_systemd_has_no_complaint_about_a_unit(host, name):
    said = run("systemd-analyze", "verify", host / name.replace("@", "@town"))
    assert (said.returncode, [n for n in said.stderr.splitlines() if "sheaf" in n]) == (0, [])


def test_systemd_rates_the_server_as_well_confined(host):
    rating = ["security", "--offline=true", "--threshold=20"]
    said = run("systemd-analyze", *rating, host / "sheaf@town.service")
    assert said.returncode == 0, said.stdout + said.stderr


def test_the_backup_unit_makes_a_backup_and_drops_only_old_ones(host):
    enrol(host, "town")
    unit, backups = host / "sheaf-backup@.service", host / "var/lib/sheaf-backups/town"
    environment = environment_of(unit, "town")
    with Sheaf(Path(environment["SHEAF_HOME"])) as town:
        town.store()
    for days in (6, 8):
        (folder := backups / f"{days} days old").mkdir(parents=True)
        os.utime(folder, (time.time() - days * 86400,) * 2)
    for line in values_of(unit, "ExecStart(?:Post)?", "town"):
        subprocess.run(shlex.split(line), env=os.environ | environment, check=True)
    new, kept = sorted(backups.iterdir())
    assert (new / "backup.json").exists() and kept.name == "6 days old"


@pytest.fixture
def caddy(tmp_path, monkeypatch):
    for variable in ("XDG_DATA_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / "caddy"))
    return needs("caddy")


def test_caddy_accepts_the_caddyfile(caddy):
    said = run(caddy, "validate", "--config", DEPLOY / "Caddyfile")
    assert said.returncode == 0 and '"warn"' not in said.stderr, said.stderr


def free_ports(count):
    listeners = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [listener.getsockname()[1] for listener in listeners]
    for listener in listeners:
        listener.close()
    return ports


def start(sheaf, command, ready, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    process = sheaf.enter_context(subprocess.Popen(command, **pipes, **options))
    sheaf.callback(process.terminate)
    said = ""
    while ready not in said:
        line = process.stdout.readline()
        assert line, said
        said += line
    return process


def test_one_host_serves_two_institutions_through_caddy(sheaf, oai, host, caddy, monkeypatch):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(host / "authority.pem")
    authority.issue_cert("localhost").private_key_and_cert_chain_pem.write_to_path(host / "tls.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(host / "authority.pem"))
    config = (DEPLOY / "Caddyfile").read_text()
    config = config.replace("import sheaf", f"import sheaf\ntls {host}/tls.pem {host}/tls.pem")
    unit, ports, sites, servers = host / "sheaf@.service", free_ports(4), {}, []
    for name, documented in (("town", ":8001"), ("university", ":8002")):
        port, sites[name] = ports.pop(), f"https://localhost:{ports.pop()}"
        config = config.replace(f"{name}.example.org", sites[name]).replace(documented, f":{port}")
        enrol(host, name, port, sites[name])
        environment = environment_of(unit, name)
        monkeypatch.setenv("SHEAF_HOME", environment["SHEAF_HOME"])
        oai.hide(*oai.records.values())
        oai.publish(f"Plan of the {name}", id="oai:plans/1")
        sheaf.add(oai.url, name=name)
        sheaf("harvest")
        environment |= {"SHEAF_AUTH": "catalogue-key"} if name == "university" else {}
        (command,) = values_of(unit, "ExecStart", name)
        servers.append(start(sheaf, shlex.split(command), "Ctrl+C", env=os.environ | environment))
    only_here = "{\nadmin off\nauto_https off\nocsp_stapling off\ndefault_bind 127.0.0.1\n}\n"
    (host / "Caddyfile").write_text(only_here + config)
    start(sheaf, [caddy, "run", "--config", host / "Caddyfile"], "serving initial configuration")

    trust = ssl.create_default_context(cafile=host / "authority.pem")
    for name, site in sites.items():
        findings = sheaf.json("doctor", site)["findings"]
        unproven = [finding["check"] for finding in findings if finding["verdict"] != "ok"]
        assert unproven == (["sign-in"] if name == "town" else [])
        with httpx.Client(base_url=site, verify=trust) as browser:
            hits = browser.get("/search.json").json()["hits"]
            assert [hit["title"] for hit in hits] == [f"Plan of the {name}"]
            assert f"Plan of the {name}" in browser.get(f"/record/{name}:oai:plans%2F1").text
            assert browser.get("/metrics").status_code == 404
    for server in servers:
        server.terminate()
        assert server.wait() == 0


def test_compose_accepts_its_file_and_caddy_and_sheaf_accept_what_it_gives_them(caddy, tmp_path):
    command = [needs("docker-compose"), "-f", DEPLOY / "compose.yaml", "--env-file", os.devnull]
    command += ["config", "--format", "json"]
    assert "set DOMAIN" in run(*command, env=os.environ | {"DOMAIN": ""}).stderr
    said = run(*command, env=os.environ | {"DOMAIN": "archive.example.org"})
    assert (said.returncode, said.stderr) == (0, "")
    project = json.loads(said.stdout)
    service = project["services"]["sheaf"]
    assert Path(service["build"]["context"], service["build"]["dockerfile"]).exists()
    settings = load_settings(tmp_path, service["environment"])
    assert settings.public_url == "https://archive.example.org"
    (network,) = project["networks"]["default"]["ipam"]["config"]
    assert settings.trusted_proxies == [network["subnet"]]
    (tmp_path / "Caddyfile").write_text(project["configs"]["caddyfile"]["content"])
    assert run(caddy, "validate", "--config", tmp_path / "Caddyfile").returncode == 0


def test_the_dockerfile_copies_just_what_the_wheel_is_built_from():
    lines = re.findall(r"^COPY (?!--)(.+) \S+$", (DEPLOY / "Dockerfile").read_text(), re.M)
    described = tomllib.loads((ROOT / "pyproject.toml").read_text())
    project, wheel = described["project"], described["tool"]["hatch"]["build"]["targets"]["wheel"]
    needed = {"pyproject.toml", project["readme"], *project["license-files"]}
    assert set(" ".join(lines).split()) == {*needed, *wheel["packages"], *wheel["force-include"]}


def test_the_images_health_check_tells_a_sound_server_from_a_broken_one(sheaf):
    _, *arguments = json.loads(re.search(r"CMD (\[.*)", (DEPLOY / "Dockerfile").read_text())[1])
    port = str(start_site(sheaf).base_url.port)
    check = [COMMAND[0], *(argument.replace("8000", port) for argument in arguments)]
    assert run(*check).returncode == 0
    with sheaf.mirror.database.writing() as connection:
        connection.exec_driver_sql("ALTER TABLE catalogues RENAME TO lost")
    assert "503" in run(*check).stderr
