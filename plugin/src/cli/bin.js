#!/usr/bin/env node
// The command that an earlier install linked to a checkout leads here.
import "./bin.cjs";
