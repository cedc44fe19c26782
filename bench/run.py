#!/usr/bin/env python3
"""Measure Falsum against its peers on published projects, check its verdicts, and print the manual's tables."""

import sys
from pathlib import Path

import checks
import gate
import measure
import peers
import projects
import setting
from measure import Campaign
from setting import print_table, progress

# Falsum gets no credit for testing more than this many times the peer's mutants.
MOST_CREDIT = 1.25


def ratio(peer: Campaign, ours: Campaign) -> float:
    credited = min(ours.tested, MOST_CREDIT * peer.tested)
    return (peer.usage.seconds / peer.tested) / (ours.usage.seconds / credited)


def cells(campaign: Campaign) -> list[str]:
    time = f"{campaign.usage.seconds:.1f} s" + (" (stopped)" if campaign.usage.stopped else "")
    sizes = [campaign.usage.peak_megabytes, campaign.usage.total_megabytes]
    return [campaign.tool, str(campaign.tested), time, *(f"{size:.0f} MB" if size else "" for size in sizes)]


def run_falsum(
    program: Path, project: projects.Project, folder: Path, paths: list[str]
) -> tuple[Campaign, measure.Report]:
    projects.install(project, folder)
    campaign, report = measure.falsum(program, folder, [*paths, *project.flags])
    sizes = campaign.usage.largest_child
    quarters = [max(sizes[len(sizes) * part // 4 : len(sizes) * (part + 1) // 4], default=0) for part in range(4)]
    memory = ", ".join(f"{size:.0f}" for size in quarters)
    progress(f"{project.name} {' '.join(cells(campaign))}; largest process in each quarter of the run: {memory} MB")
    return campaign, report


def main() -> int:
    parser = setting.parser(__doc__, list(projects.corpus()))
    parser.add_argument("--no-peers", action="store_true", help="run no peer")
    parser.add_argument("--peer", choices=peers.PEERS, help="leave out the other peers")
    parser.add_argument("--no-replay", action="store_true", help="replay no verdict")
    parser.add_argument("--no-gate", action="store_true", help="do not time the gate")
    parser.add_argument("--replay", type=int, metavar="N", help="verdicts to replay (default: as corpus.toml says)")
    parser.add_argument("--limit", type=float, default=300, metavar="SECONDS", help="stop cargo-gamma after this")
    args = parser.parse_args()
    program = setting.program(args)
    speed, gates, truth, problems = [], [], [], []
    for project, folder in setting.chosen(args):
        racers = [name for name in project.peers if args.peer in (None, name) and not args.no_peers]
        paths = project.raced or project.source
        if racers:
            ours, report = run_falsum(program, project, folder, paths)
            speed.append([project.name, *cells(ours), "", ""])
        for name in racers:
            projects.install(project, folder)
            race = peers.Race(name, folder, paths, args.home.resolve() / "peers", args.limit, project, report)
            peer = peers.PEERS[name](race)
            gaps = checks.missed_gaps(report, peer.survivors)
            gaps = [gap for gap in gaps if f"{gap.path}:{gap.line or gap.item}" not in project.equivalent]
            problems += [f"{project.name}: only {name} found {gap.path}:{gap.line} {gap.description}" for gap in gaps]
            speed.append([project.name, *cells(peer), f"{ratio(peer, ours):.1f}", str(len(gaps))])
            progress(" ".join(speed[-1]))
        if project.edit and not args.no_gate:
            projects.install(project, folder)
            gates.append(gate.row(program, project, folder))
            progress(" ".join(gates[-1]))
        if args.no_replay:
            continue

        if project.raced or not racers:
            ours, report = run_falsum(program, project, folder, project.source)
        projects.install(project, folder)
        replayed, wrong = checks.replay(report, project, folder, args.replay or project.replay)
        problems += [f"{project.name}: {verdict}" for verdict in wrong]
        every = [mutant for _, mutant in checks.mutants(report)]
        plain = sum(mutant.get("judgedOn") == "plain" for mutant in every) / len(every)
        figures = [len(every), f"{plain:.1%}", replayed, len(wrong)]
        truth.append([project.name, project.kind, *map(str, figures)])
        progress(" ".join(truth[-1]))

    heads = ["Project", "Tool", "Tested", "Time", "Peak memory", "All processes", "Falsum's ratio", "Gaps missed"]
    print_table(heads, speed)
    print_table(gate.HEADS, gates)
    print_table(["Project", "Kind", "Mutants", "Plain path", "Replayed", "Wrong"], truth)
    for problem in problems:
        print(problem)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
