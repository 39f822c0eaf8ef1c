#!/usr/bin/env -S node --optimize-for-size
import { setOptimising } from './optimiser.ts';

setOptimising(false);
await import('./main.ts');
