// The toolchain's set-up on a machine with no conda client, against a stand-in for micromamba's release page.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { after, beforeEach, test } from "node:test";
import { environment } from "../../scripts/lib/toolchain.js";
import { temporaryFolder } from "../api/support.js";

// Logs its arguments, and records the packages as conda does.
const MICROMAMBA = `#!/bin/sh
echo "$@" >> "$MAMBA_ROOT_PREFIX/calls"
/bin/mkdir -p "$5/conda-meta" && cd "$5/conda-meta" && : > clang-tools-22.1.0-0.json && : > clang-22-22.1.0-0.json
`;
const sha256 = (text) => createHash("sha256").update(text).digest("hex");

let release;
let requests;
const server = createServer(({ url }, response) => {
  requests.push(url);
  const body = url.endsWith(".sha256") ? release.checksum : release.program;
  response.writeHead(body ? 200 : 404).end(body);
});
await once(server.listen(0, "127.0.0.1"), "listening");
after(() => server.close().closeAllConnections());

process.env.PATH = temporaryFolder();
process.env.HLORANK_MICROMAMBA_URL = `http://127.0.0.1:${server.address().port}`;
beforeEach(() => {
  release = { program: MICROMAMBA, checksum: `${sha256(MICROMAMBA)}\n` };
  requests = [];
});

test("micromamba is fetched once, and an environment is installed only while it lacks a pinned package", async () => {
  const folder = temporaryFolder();
  const calls = () => readFileSync(join(folder, "micromamba/calls"), "utf8").trim().split("\n");
  const { prefix } = await environment("lint", folder);
  await environment("lint", folder);
  const options = `-y -q -p ${prefix} -c conda-forge --override-channels clang-tools=22.1.0 clang-22=22.1.0`;
  assert.deepEqual(calls(), [`create ${options}`]);

  rmSync(join(prefix, "conda-meta/clang-tools-22.1.0-0.json"));
  await environment("lint", folder);
  assert.deepEqual(calls(), [`create ${options}`, `install ${options}`]);
  assert.equal(requests.length, 2);
});

test("a download that does not match its checksum is not kept", async () => {
  const folder = temporaryFolder();
  release.checksum = sha256("something else");
  await assert.rejects(environment("lint", folder), /does not match its checksum.*on PATH/);
  assert.ok(!existsSync(join(folder, "micromamba/micromamba")));
});

test("a failed download says what to do", async () => {
  release.program = undefined;
  await assert.rejects(environment("lint", temporaryFolder()), /HTTP 404.*Put micromamba, mamba or conda on PATH/);
});

test("a failed install says what to do", async () => {
  release.program = "#!/bin/sh\nexit 1\n";
  release.checksum = sha256(release.program);
  await assert.rejects(environment("lint", temporaryFolder()), /Could not install.*run the command again/);
});
