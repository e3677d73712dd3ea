import { work } from '../../../work.js';

export const runtime = 'edge';
export const GET = async () => new Response(await work());
