import socket

import httpx
import psutil
import psycopg
import pytest

from tests.support import Server, run_opengrade, wait_for


def status(url):
    try:
        return httpx.get(url, trust_env=False, timeout=30).status_code
    except httpx.TransportError:
        return None


def running(processes):
    return [p for p in processes if p.is_running() and p.status() != psutil.STATUS_ZOMBIE]


def assert_one_line(result, words):
    assert result.returncode == 1
    assert result.stderr.count("\n") == 1
    assert words in result.stderr


def test_health_ready_and_json_errors(server, api):
    assert api.get(f"{server.url}/health").json()["status"] == "ok"
    assert api.get(f"{server.url}/ready").json() == {"status": "ready"}
    assert "/docs" in api.get("/nothing-here").json()["detail"]
    assert api.put("/projects").status_code == 405


def test_ctrl_c_stops_everything_and_data_stays(tmp_path):
    # A user's own `api` package, in the directory where they run the command.
    (tmp_path / "api").mkdir()
    (tmp_path / "api" / "__init__.py").write_text("raise SystemExit('the wrong api')")
    server = Server(tmp_path, "--no-ui").start()
    httpx.post(f"{server.url}/api/v1/projects", json={"name": "kept"}, trust_env=False)
    family = server.descendants()

    assert server.stop() == 0
    assert wait_for(lambda: not running(family))
    assert "Traceback" not in server.output
    with server:
        assert status(f"{server.url}/api/v1/projects/kept") == 200


def test_children_do_not_outlive_a_killed_supervisor(tmp_path):
    server = Server(tmp_path, "--no-ui").start()
    family = server.descendants()
    server.process.kill()
    server.process.wait()
    with server:
        assert status(f"{server.url}/ready") == 200
        assert wait_for(lambda: not running(family))


def test_each_killed_child_comes_back(tmp_path):
    with Server(tmp_path, "--no-ui") as server:
        for name, called in [("server.web", "web"), ("worker", "worker"), ("postgres", "database")]:
            killed = server.child(name)
            killed.kill()
            server.wait_for_output(f"The {called}.* restarting")
            assert wait_for(lambda: status(f"{server.url}/ready") == 200)
            assert wait_for(lambda name=name: server.child(name)).pid != killed.pid


def test_busy_port(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = run_opengrade("serve", "--port", taken.getsockname()[1], "--data-dir", tmp_path)
    assert_one_line(result, "is in use")


def test_second_server_on_one_data_directory(server):
    result = run_opengrade("serve", "--port", 0, "--data-dir", server.data_dir)
    assert_one_line(result, "Another OpenGrade server")
    assert status(f"{server.url}/ready") == 200


def test_a_cluster_that_is_not_ours_is_left_alone(tmp_path):
    pid_file = tmp_path / "postgres" / "postmaster.pid"
    pid_file.parent.mkdir()
    pid_file.write_text("theirs")
    assert_one_line(run_opengrade("serve", "--port", 0, "--data-dir", tmp_path), "not OpenGrade's")
    assert [path.name for path in tmp_path.rglob("*")] == ["postgres", "postmaster.pid"]


def test_a_database_from_a_newer_version_is_named_as_the_cause(server, tmp_path):
    with psycopg.connect(server.database_url, autocommit=True) as connection:
        connection.execute("CREATE DATABASE newer")
    url = server.database_url.removesuffix("postgres") + "newer"
    with psycopg.connect(url) as connection:
        connection.execute("CREATE TABLE alembic_version AS SELECT '9999' AS version_num")
    result = run_opengrade("serve", "--port", 0, "--data-dir", tmp_path, DATABASE_URL=url)
    assert (result.returncode, result.stderr.count("\n")) == (1, 2)
    assert "A newer OpenGrade" in result.stderr


def test_unreachable_database(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"postgresql://me:hunter2@127.0.0.1:{closed.getsockname()[1]}/db"
        result = run_opengrade("serve", "--port", 0, "--data-dir", tmp_path, DATABASE_URL=url)
    assert_one_line(result, "Cannot reach the database")
    assert "hunter2" not in result.stderr


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"DATABASE_URL": "mysql://me:hunter2@db"}, "DATABASE_URL must look like"),
        ({"OPENGRADE_API_KEY": " \n"}, "OPENGRADE_API_KEY is not valid: it holds only white"),
        ({"PUBLIC_BASE_URL": "nonsense"}, "PUBLIC_BASE_URL is not valid"),
    ],
)
def test_bad_setting(tmp_path, variables, words):
    assert_one_line(run_opengrade("serve", "--port", 0, "--data-dir", tmp_path, **variables), words)


def test_database_url_is_used_instead_of_a_private_cluster(server, tmp_path):
    with psycopg.connect(server.database_url, autocommit=True) as connection:
        connection.execute("CREATE DATABASE outside")
    url = server.database_url.removesuffix("postgres") + "outside"
    with Server(tmp_path, "--no-ui", DATABASE_URL=url.replace("://", "+psycopg://")) as second:
        httpx.post(f"{second.url}/api/v1/projects", json={"name": "there"}, trust_env=False)
    assert not (second.data_dir / "postgres").exists()
    with psycopg.connect(url) as connection:
        assert connection.execute("SELECT slug FROM projects").fetchall() == [("there",)]


@pytest.mark.parametrize("key", ["", "short"])
def test_a_bind_beyond_loopback_needs_a_real_key(tmp_path, key):
    options = ["--host", "0.0.0.0", "--port", 0, "--data-dir", tmp_path]
    assert_one_line(run_opengrade("serve", *options, OPENGRADE_API_KEY=key), "OPENGRADE_API_KEY")
