"""`copair jobs repro`. It imports what it needs when it runs, so that the other commands of `jobs` stay quick."""

from typing import TYPE_CHECKING

import click

from copair.base.errors import Exit, Refused
from copair.cli.follow import kept_from_pruning
from copair.cli.job_lookup import project_of_jobs
from copair.cli.output import json_option, print_json, print_verbatim
from copair.jobs.folder import JobFolder, find_job

if TYPE_CHECKING:
    from copair.cli.repro.rerun import Rerun
    from copair.workflows.review.findings import Finding


@click.command()
@click.argument("job")
@click.argument("name", metavar="FINDING")
@click.option("--print", "only_print", is_flag=True, help="Print the script, and run nothing.")
@json_option
def repro(job: str, name: str, only_print: bool, as_json: bool) -> int:
    """Run a finding's script again, on the files as they are now. Exit 0 if it passes, and 3 if it fails.

    It runs in the sandbox, in a clean copy of your checkout or, for a build that has not been applied, of its work.

    \b
    Example:
      copair jobs repro 20270104-091500-123abcd F1
    """
    project = project_of_jobs()
    folder = find_job(project, job)
    with kept_from_pruning(folder):
        finding, script = _find_script(folder, name)
        fields = {"job": folder.id, "finding": finding.id, "repro": script}
        if only_print:
            if as_json:
                print_json(fields)
            else:
                print_verbatim(script.removesuffix("\n").encode() + b"\n")
            return Exit.DONE
        from copair.cli.repro.rerun import run_again

        rerun = run_again(project, folder, script)
    run = rerun.run
    if as_json:
        print_json(
            {**fields, "files": rerun.files, "passed": run.passed, "exit_code": run.exit_code, "output": run.output}
        )
    else:
        _print_rerun(finding, rerun)
    return Exit.DONE if run.passed else Exit.CHANGES_NEEDED


def _find_script(folder: JobFolder, name: str) -> tuple["Finding", str]:
    from copair.cli.job_findings import find_finding

    finding = find_finding(folder, name)
    if not finding.repro:
        raise Refused(f"Finding {finding.id} of job {folder.id} has no script.")
    return finding, finding.repro


def _print_rerun(finding: "Finding", rerun: "Rerun") -> None:
    from copair.cli.views import terminal

    where = "the build's work" if rerun.files == "build" else "your files"
    terminal.show(*terminal.rerun_blocks(finding, rerun.run, where))
