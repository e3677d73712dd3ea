import { work } from '../../../work.js';

export const runtime = 'nodejs';
export const GET = async () => new Response(await work());
